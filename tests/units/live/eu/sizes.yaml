paths: 7
