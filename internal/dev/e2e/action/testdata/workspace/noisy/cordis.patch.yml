- insert:
    - id: noisy
      name: dsh-noisy
