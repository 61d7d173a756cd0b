# Name your image below, then: kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: bagl
resources: [namespace.yaml, deployment.yaml, network.yaml, scaling.yaml]
images:
  - name: bagl
    newName: bagl
    newTag: latest
