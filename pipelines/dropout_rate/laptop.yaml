model:
  hidden: [128, 128]  # p = 0.8 widens them to 640
