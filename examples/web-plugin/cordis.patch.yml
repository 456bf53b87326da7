- insert:
    - id: uptime
      name: dsh-uptime
