title: Batteries
refresh: 600
panels:
  - voltage
