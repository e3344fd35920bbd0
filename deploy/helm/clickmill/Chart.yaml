apiVersion: v2
name: clickmill
description: Turns web and app logs into Hive clickstream tables, on a schedule
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.31.0-0"
