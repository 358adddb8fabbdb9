# Not run here. The secret `steelyard` holds RAY_AUTH_TOKEN and the bucket's keys: see ../cluster.md.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: steelyard
spec:
  rayVersion: "2.61.0"
  enableInTreeAutoscaling: true
  autoscalerOptions:
    idleTimeoutSeconds: 120
    env:
      - name: RAY_AUTH_TOKEN
        valueFrom: { secretKeyRef: { name: steelyard, key: RAY_AUTH_TOKEN } }
  headGroupSpec:
    rayStartParams:
      num-cpus: "0" # the head drives detached runs, and plays nothing
    template:
      spec:
        containers:
          - name: head
            image: registry.example.com/steelyard:0.1.0
            env:
              - name: RAY_AUTH_TOKEN
                valueFrom: { secretKeyRef: { name: steelyard, key: RAY_AUTH_TOKEN } }
            envFrom:
              - secretRef: { name: steelyard }
            resources:
              requests: { cpu: "2", memory: 8Gi }
              limits: { cpu: "2", memory: 8Gi }
  workerGroupSpecs:
    - groupName: players
      replicas: 0
      minReplicas: 0
      maxReplicas: 32
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: player
              image: registry.example.com/steelyard:0.1.0
              # KubeRay's init container, wait-gcs-ready, needs the token. It copies `env`, but not `envFrom`.
              env:
                - name: RAY_AUTH_TOKEN
                  valueFrom: { secretKeyRef: { name: steelyard, key: RAY_AUTH_TOKEN } }
              envFrom:
                - secretRef: { name: steelyard }
              resources:
                requests: { cpu: "8", memory: 8Gi }
                limits: { cpu: "8", memory: 8Gi }
