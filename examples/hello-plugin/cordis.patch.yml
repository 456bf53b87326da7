- insert:
    - id: hello
      name: dsh-hello-plugin
