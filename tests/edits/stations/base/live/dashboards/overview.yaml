title: Overview
refresh: 60
panels:
  - wind
  - rain
