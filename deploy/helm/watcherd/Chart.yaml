apiVersion: v2
name: watcherd
description: Reads back what is really in Kubernetes and Azure after each change, and alerts once with the cause and the fix.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
keywords: [alerting, azure, deployments, monitoring]
