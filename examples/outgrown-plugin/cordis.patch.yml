- insert:
    - id: outgrown
      name: dsh-outgrown-plugin
