apiVersion: v2
name: stack
description: Stands for a chart that you don't control, with no value for its Stack's disk.
version: 0.1.0
