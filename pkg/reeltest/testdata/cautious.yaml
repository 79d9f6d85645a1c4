include: [reel.yaml]
agents:
  default: {approve: [refund]}
