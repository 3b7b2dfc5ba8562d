model:
  name: convnet
  channels: [96, 128]
  hidden: [1024]
