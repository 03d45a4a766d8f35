branch: master
