- insert:
    - id: temp-cache
      name: dsh-temp-cache
