# The compact annotation has only a digest of the image. After a restart Recreate does not run the Job again, but a new image does.
compact: true
steps:
- {hook: create-mirror}
- apply:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: app}
    spec:
      template:
        spec:
          containers:
          - {name: app, image: 'example.com/a-team-with-a-long-name/a-migration-with-a-long-name:1.0.0'}
          restartPolicy: Never
  want: created
  overridden: true
- {restart: true}
- {again: true, recreate: true, want: unchanged, overridden: true, untouched: true}
- apply:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: app}
    spec:
      template:
        spec:
          containers:
          - {name: app, image: 'example.com/a-team-with-a-long-name/a-migration-with-a-long-name:1.0.1'}
          restartPolicy: Never
  want: immutable
  untouched: true
