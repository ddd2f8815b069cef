# A nightly run on the DaskCluster beside this file. The secret holds AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: factorscore-nightly
spec:
  schedule: "30 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2  # a retry resumes from --out
      podFailurePolicy:
        rules:
          - action: FailJob  # bad input, or a gate: a retry would end the same way
            onExitCodes: {containerName: score, operator: In, values: [2, 3]}
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: score
              image: factorscore
              args:
                - factorscore
                - score
                - s3://estate/corpus
                - --scheduler=tcp://factorscore-scheduler:8786
                - --out=s3://estate/scores
                - --against=s3://estate/scores
                - --require=auc>=0.85
              envFrom:
                - secretRef: {name: factorscore-s3}
