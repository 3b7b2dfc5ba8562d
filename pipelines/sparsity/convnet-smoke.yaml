model:
  name: convnet
