# Added to compose/engine.yml for an engine that an ordinary user runs.
services:
  engine:
    environment:
      ROOTLESS: "1"
    devices: [/dev/fuse, /dev/net/tun]
