about: An empty targetPort asks for the default, as 0 does.
create: {apiVersion: v1, kind: Service, metadata: {name: app}, spec: {ports: [{port: 80, targetPort: ''}]}}
want: quiet
