- insert:
    - id: broken
      name: dsh-broken
