# Needs the Dask Kubernetes operator, and the image of the Dockerfile pushed to your registry.
apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: factorscore
spec:
  scheduler:
    spec:
      containers:
        - name: scheduler
          image: factorscore
          args: [dask, scheduler]
          ports:
            - {name: tcp-comm, containerPort: 8786, protocol: TCP}
            - {name: http-dashboard, containerPort: 8787, protocol: TCP}
          resources:
            limits: {memory: 2Gi}
    service:
      type: ClusterIP
      selector:
        dask.org/cluster-name: factorscore
        dask.org/component: scheduler
      ports:
        - {name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}
        - {name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP}
  worker:
    replicas: 4
    spec:
      containers:
        - name: worker
          image: factorscore
          args: [dask, worker, --name, $(DASK_WORKER_NAME), --nthreads, "1", --memory-limit, 4GB]
          envFrom:
            - secretRef: {name: factorscore-s3}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
