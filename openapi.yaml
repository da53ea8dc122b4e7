openapi: 3.1.0
info:
  title: Coastlock
  summary: Coordinate registration for sky-wave radar, from sea and land clutter.
  version: 0.1.0
paths:
  /v2:
    get:
      tags:
      - Open Inference Protocol
      summary: Server Metadata
      operationId: server_metadata
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ServerMetadata'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v2/models/coastlock:
    get:
      tags:
      - Open Inference Protocol
      summary: Model Metadata
      description: The active version. `inputs` lists the least that it needs; any dwell variable is taken.
      operationId: model_metadata
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelMetadata'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v2/models/coastlock/versions/{version}:
    get:
      tags:
      - Open Inference Protocol
      summary: Version Metadata
      operationId: version_metadata
      parameters:
      - name: version
        in: path
        required: true
        schema:
          type: string
          title: Version
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelMetadata'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '404':
          description: Not Found
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v2/models/coastlock/config:
    get:
      tags:
      - Open Inference Protocol
      summary: Model Config
      description: The metadata in the form of Triton's model configuration.
      operationId: model_config
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelConfig'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v2/models/coastlock/versions/{version}/config:
    get:
      tags:
      - Open Inference Protocol
      summary: Version Config
      operationId: version_config
      parameters:
      - name: version
        in: path
        required: true
        schema:
          type: string
          title: Version
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelConfig'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '404':
          description: Not Found
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v2/models/coastlock/ready:
    get:
      tags:
      - Open Inference Protocol
      summary: Model Ready
      operationId: model_ready
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelReady'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v2/models/coastlock/versions/{version}/ready:
    get:
      tags:
      - Open Inference Protocol
      summary: Version Ready
      description: Loads the version, so that a damaged one is not called ready.
      operationId: version_ready
      parameters:
      - name: version
        in: path
        required: true
        schema:
          type: string
          title: Version
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelReady'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '404':
          description: Not Found
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v2/repository/index:
    post:
      tags:
      - Open Inference Protocol
      summary: Repository Index
      description: 'Every version of the store; with the body `{"ready": true}`, only those that are whole.'
      operationId: repository_index
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/IndexEntry'
                type: array
                title: Response Repository Index
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '408':
          description: Request Timeout
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '413':
          description: Request Entity Too Large
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v2/models/coastlock/infer:
    post:
      tags:
      - Open Inference Protocol
      summary: Infer
      description: 'Classify with the active version: `labels`, `probabilities` and `domain_weights`.'
      operationId: infer
      parameters:
      - name: radar
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The name of the radar profile to read the dwell with.
          title: Radar
        description: The name of the radar profile to read the dwell with.
      - name: Inference-Header-Content-Length
        in: header
        required: false
        schema:
          anyOf:
          - type: integer
            minimum: 0
          - type: 'null'
          description: The JSON's bytes, when tensors follow it.
          title: Inference-Header-Content-Length
        description: The JSON's bytes, when tensors follow it.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema: {}
            application/octet-stream:
              schema:
                type: string
                format: binary
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '408':
          description: Request Timeout
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '413':
          description: Request Entity Too Large
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '404':
          description: Not Found
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      requestBody:
        required: true
        description: An inference request whose inputs are a dwell's variables.
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
          application/json:
            schema:
              type: object
              required:
              - inputs
      security:
      - apiKey: []
  /v2/models/coastlock/versions/{version}/infer:
    post:
      tags:
      - Open Inference Protocol
      summary: Infer With Version
      operationId: infer_with_version
      parameters:
      - name: version
        in: path
        required: true
        schema:
          type: string
          title: Version
      - name: radar
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The name of the radar profile to read the dwell with.
          title: Radar
        description: The name of the radar profile to read the dwell with.
      - name: Inference-Header-Content-Length
        in: header
        required: false
        schema:
          anyOf:
          - type: integer
            minimum: 0
          - type: 'null'
          description: The JSON's bytes, when tensors follow it.
          title: Inference-Header-Content-Length
        description: The JSON's bytes, when tensors follow it.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema: {}
            application/octet-stream:
              schema:
                type: string
                format: binary
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '408':
          description: Request Timeout
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '413':
          description: Request Entity Too Large
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '404':
          description: Not Found
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      requestBody:
        required: true
        description: An inference request whose inputs are a dwell's variables.
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
          application/json:
            schema:
              type: object
              required:
              - inputs
      security:
      - apiKey: []
  /v1/classify:
    post:
      tags:
      - Dwells
      summary: Classify
      description: 'Label each cell. `Accept: application/x-npz` adds probabilities and weights by cell.'
      operationId: classify
      parameters:
      - name: radar
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The name of the radar profile to read the dwell with.
          title: Radar
        description: The name of the radar profile to read the dwell with.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Classification'
            application/x-npz:
              schema:
                type: string
                format: binary
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '408':
          description: Request Timeout
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '413':
          description: Request Entity Too Large
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      requestBody:
        required: true
        description: One dwell as .npz, MATLAB, NetCDF or JSON, told apart by its first bytes.
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
      security:
      - apiKey: []
  /v1/register:
    post:
      tags:
      - Dwells
      summary: Register
      description: Label each cell and match the map to the coastline. A refused fix is still a 200.
      operationId: register
      parameters:
      - name: radar
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The name of the radar profile to read the dwell with.
          title: Radar
        description: The name of the radar profile to read the dwell with.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RegisteredClassification'
            application/x-npz:
              schema:
                type: string
                format: binary
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '408':
          description: Request Timeout
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '413':
          description: Request Entity Too Large
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      requestBody:
        required: true
        description: One dwell as .npz, MATLAB, NetCDF or JSON, told apart by its first bytes.
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
      security:
      - apiKey: []
  /v1/scans:
    post:
      tags:
      - Scans
      summary: Submit Scan
      description: Queue dwells; 202 means that they are on disk. Those with geometry are also registered.
      operationId: submit_scan
      parameters:
      - name: radar
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The name of the radar profile to read the dwell with.
          title: Radar
        description: The name of the radar profile to read the dwell with.
      - name: idempotency-key
        in: header
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: Sent again with the same files, it gives the same id.
          title: Idempotency-Key
        description: Sent again with the same files, it gives the same id.
      responses:
        '202':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Accepted'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '408':
          description: Request Timeout
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '413':
          description: Request Entity Too Large
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '409':
          description: Conflict
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      requestBody:
        required: true
        description: One dwell file, or several as the parts of a form, under any field names. A file
          may hold several dwells along `time`.
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                files:
                  type: array
                  items:
                    type: string
                    format: binary
      security:
      - apiKey: []
    get:
      tags:
      - Scans
      summary: List Scans
      description: The recent scans, newest first, and the queue's load.
      operationId: list_scans
      parameters:
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
          default: 50
          title: Limit
      - name: troubled
        in: query
        required: false
        schema:
          type: boolean
          description: Only those with a failed or waiting dwell.
          default: false
          title: Troubled
        description: Only those with a failed or waiting dwell.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecentScans'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v1/scans/{id}:
    get:
      tags:
      - Scans
      summary: Get Scan
      description: A scan's status, and the results so far.
      operationId: get_scan
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      - name: wait
        in: query
        required: false
        schema:
          type: number
          minimum: 0
          description: Seconds to wait for its end; 60 at most.
          default: 0
          title: Wait
        description: Seconds to wait for its end; 60 at most.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ScanResult'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '404':
          description: Not Found
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
    delete:
      tags:
      - Scans
      summary: Cancel Scan
      description: End the dwells that have no result yet, each with an error. Finished ones are kept.
      operationId: cancel_scan
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ScanHead'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '404':
          description: Not Found
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v1/models:
    get:
      tags:
      - Models
      summary: List Models
      description: The versions and their manifests, which one serves, and who changed what.
      operationId: list_models
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Overview'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v1/models/{version}/activate:
    post:
      tags:
      - Models
      summary: Activate
      description: Verify, load and warm a version, then switch to it. On failure the old one goes on.
      operationId: activate
      parameters:
      - name: version
        in: path
        required: true
        schema:
          type: string
          title: Version
      - name: force
        in: query
        required: false
        schema:
          type: boolean
          description: Activate it despite its `objection`.
          default: false
          title: Force
        description: Activate it despite its `objection`.
      - name: if_revision
        in: query
        required: false
        schema:
          anyOf:
          - type: integer
            minimum: 0
          - type: 'null'
          description: The `revision` of `GET /v1/models`. If that has moved, it is a 409.
          title: If Revision
        description: The `revision` of `GET /v1/models`. If that has moved, it is a 409.
      - name: x-actor
        in: header
        required: false
        schema:
          type: string
          maxLength: 64
          description: A name for the log.
          default: admin
          title: X-Actor
        description: A name for the log.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Serving'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '404':
          description: Not Found
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '409':
          description: Conflict
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - adminKey: []
  /v1/models/rollback:
    post:
      tags:
      - Models
      summary: Rollback
      description: Undo the last activation that still stands. Each call goes one further back.
      operationId: rollback
      parameters:
      - name: if_revision
        in: query
        required: false
        schema:
          anyOf:
          - type: integer
            minimum: 0
          - type: 'null'
          description: The `revision` of `GET /v1/models`. If that has moved, it is a 409.
          title: If Revision
        description: The `revision` of `GET /v1/models`. If that has moved, it is a 409.
      - name: x-actor
        in: header
        required: false
        schema:
          type: string
          maxLength: 64
          description: A name for the log.
          default: admin
          title: X-Actor
        description: A name for the log.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Serving'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '404':
          description: Not Found
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '409':
          description: Conflict
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - adminKey: []
  /v1/models/{version}/shadow:
    post:
      tags:
      - Models
      summary: Start Shadow
      description: Score live dwells with this version too, without changing any answer.
      operationId: start_shadow
      parameters:
      - name: version
        in: path
        required: true
        schema:
          type: string
          title: Version
      - name: if_revision
        in: query
        required: false
        schema:
          anyOf:
          - type: integer
            minimum: 0
          - type: 'null'
          description: The `revision` of `GET /v1/models`. If that has moved, it is a 409.
          title: If Revision
        description: The `revision` of `GET /v1/models`. If that has moved, it is a 409.
      - name: x-actor
        in: header
        required: false
        schema:
          type: string
          maxLength: 64
          description: A name for the log.
          default: admin
          title: X-Actor
        description: A name for the log.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Serving'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '404':
          description: Not Found
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '409':
          description: Conflict
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - adminKey: []
  /v1/models/shadow:
    delete:
      tags:
      - Models
      summary: Stop Shadow
      description: Stop shadow scoring.
      operationId: stop_shadow
      parameters:
      - name: if_revision
        in: query
        required: false
        schema:
          anyOf:
          - type: integer
            minimum: 0
          - type: 'null'
          description: The `revision` of `GET /v1/models`. If that has moved, it is a 409.
          title: If Revision
        description: The `revision` of `GET /v1/models`. If that has moved, it is a 409.
      - name: x-actor
        in: header
        required: false
        schema:
          type: string
          maxLength: 64
          description: A name for the log.
          default: admin
          title: X-Actor
        description: A name for the log.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Serving'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '409':
          description: Conflict
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - adminKey: []
  /v2/health/live:
    get:
      tags:
      - Probes
      summary: Live
      description: '503 when a dwell is stuck or the device has failed: restart the process.'
      operationId: live
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Live'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
  /v2/health/ready:
    get:
      tags:
      - Probes
      summary: Ready
      description: The service listens only once its model is warm. Redis being down does not unready
        it.
      operationId: ready
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ready'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
  /metrics:
    get:
      tags:
      - Probes
      summary: Metrics
      description: Prometheus's text format.
      operationId: metrics
      responses:
        '200':
          description: Successful Response
          content:
            text/plain:
              schema:
                type: string
        '400':
          description: Bad Request
          content:
            text/plain:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            text/plain:
              schema:
                $ref: '#/components/schemas/Error'
  /v1/console:
    get:
      tags:
      - Console
      summary: Console State
      description: Each site's lock, and the latest live dwells.
      operationId: console_state
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ConsoleState'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v1/console/trend:
    get:
      tags:
      - Console
      summary: Site Trend
      description: A site's last 720 fixes, oldest first.
      operationId: site_trend
      parameters:
      - name: site
        in: query
        required: true
        schema:
          type: string
          description: A `name` from `/v1/console`.
          title: Site
        description: A `name` from `/v1/console`.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: '#/components/schemas/TrendPoint'
                title: Response Site Trend
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v1/console/dwells/{id}:
    get:
      tags:
      - Console
      summary: Kept Dwell
      description: The map of a recent dwell or trial, with the coast around it.
      operationId: kept_dwell
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      - name: hold
        in: query
        required: false
        schema:
          type: boolean
          description: Keep its cells while newer dwells arrive.
          default: false
          title: Hold
        description: Keep its cells while newer dwells arrive.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DwellView'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '404':
          description: Not Found
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v1/console/dwells/{id}/cells/{row}/{beam}:
    get:
      tags:
      - Console
      summary: Kept Cell
      description: One cell's spectrum, probabilities and domain weights.
      operationId: kept_cell
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          title: Id
      - name: row
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          title: Row
      - name: beam
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          title: Beam
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CellView'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '404':
          description: Not Found
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
  /v1/console/trials:
    post:
      tags:
      - Console
      summary: Try Dwell
      description: Map a dwell, and register it if it has geometry, leaving no trace in anything live.
      operationId: try_dwell
      parameters:
      - name: radar
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The name of the radar profile to read the dwell with.
          title: Radar
        description: The name of the radar profile to read the dwell with.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DwellView'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '408':
          description: Request Timeout
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '413':
          description: Request Entity Too Large
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      requestBody:
        required: true
        description: One dwell as .npz, MATLAB, NetCDF or JSON, told apart by its first bytes.
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
      security:
      - apiKey: []
  /v1/console/trials/simulated:
    post:
      tags:
      - Console
      summary: Try Simulated Dwell
      description: The same for a simulated dwell, under a new ionosphere each time.
      operationId: try_simulated_dwell
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DwellView'
        '400':
          description: Bad Request
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '401':
          description: Unauthorized
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '403':
          description: Forbidden
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '422':
          description: Unprocessable Entity
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '429':
          description: Too Many Requests
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
        '503':
          description: Service Unavailable
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
      security:
      - apiKey: []
components:
  schemas:
    Accepted:
      properties:
        id:
          type: string
          title: Id
      type: object
      required:
      - id
      title: Accepted
    Answer:
      properties:
        dwell_id:
          type: string
          title: Dwell Id
          description: As sent.
        time:
          type: string
          title: Time
          description: As sent.
        carrier_hz:
          type: number
          title: Carrier Hz
          description: The dwell's carrier frequency.
        radar:
          type: string
          title: Radar
          description: The name of the radar profile that it was read with.
        source:
          type: string
          title: Source
          description: 'From the command line only: the dwell file''s whole path.'
        model_version:
          type: string
          title: Model Version
          description: The version that made this answer.
        model_checksum:
          type: string
          title: Model Checksum
          description: The SHA-256 of that version's `model.onnx`.
        land_mask:
          type: string
          title: Land Mask
          description: 'What a fix was matched to: `world`, or a checksum.'
        classes:
          items:
            type: string
          type: array
          title: Classes
          description: What the labels stand for.
        domain_weights:
          additionalProperties:
            type: number
          type: object
          title: Domain Weights
          description: The mean weight of each training domain.
        warnings:
          items:
            type: string
          type: array
          title: Warnings
          description: What was odd about the dwell.
        ignored_variables:
          items:
            type: string
          type: array
          title: Ignored Variables
          description: The variables that were not used.
        labels:
          items:
            items:
              type: integer
            type: array
          type: array
          title: Labels
          description: '[range][azimuth]: An index into `classes`, or 255 for no usable clutter.'
        confidence:
          items:
            items:
              anyOf:
              - type: number
              - type: 'null'
            type: array
          type: array
          title: Confidence
          description: '[range][azimuth]: The probability of the label.'
        registration:
          $ref: '#/components/schemas/Registration'
      type: object
      required:
      - model_version
      - classes
      - domain_weights
      - warnings
      - ignored_variables
      - labels
      - confidence
      title: Answer
      description: A dwell's map and, if it was registered, its fix.
    Backdrop:
      properties:
        half_km:
          type: number
          title: Half Km
        land:
          items:
            items:
              prefixItems:
              - type: number
              - type: number
              type: array
              maxItems: 2
              minItems: 2
            type: array
          type: array
          title: Land
          description: Closed rings, to fill by the even-odd rule.
        graticule:
          items:
            $ref: '#/components/schemas/GraticuleLine'
          type: array
          title: Graticule
      type: object
      required:
      - half_km
      - land
      - graticule
      title: Backdrop
    CellView:
      properties:
        label:
          type: integer
          title: Label
        probabilities:
          items:
            $ref: '#/components/schemas/Share'
          type: array
          title: Probabilities
        domain_weights:
          items:
            $ref: '#/components/schemas/Share'
          type: array
          title: Domain Weights
        bins:
          items:
            type: number
          type: array
          title: Bins
          description: Doppler in Hz around the clutter, or feature indices.
        values:
          items:
            anyOf:
            - type: number
            - type: 'null'
          type: array
          title: Values
          description: dB from the cell's peak, or bare features.
        bragg_hz:
          anyOf:
          - type: number
          - type: 'null'
          title: Bragg Hz
        shift_hz:
          anyOf:
          - type: number
          - type: 'null'
          title: Shift Hz
          description: Where the land line lies.
        lat:
          anyOf:
          - type: number
          - type: 'null'
          title: Lat
          description: Corrected.
        lon:
          anyOf:
          - type: number
          - type: 'null'
          title: Lon
        error95_km:
          anyOf:
          - type: number
          - type: 'null'
          title: Error95 Km
      additionalProperties: false
      type: object
      required:
      - label
      - probabilities
      - domain_weights
      - bins
      - values
      title: CellView
    Change:
      properties:
        time:
          type: string
          format: date-time
          title: Time
        actor:
          type: string
          title: Actor
        action:
          type: string
          enum:
          - add
          - activate
          - rollback
          - shadow
          - unshadow
          title: Action
        version:
          type: string
          title: Version
        forced:
          type: boolean
          title: Forced
          default: false
      type: object
      required:
      - time
      - actor
      - action
      - version
      title: Change
    Classification:
      properties:
        dwell_id:
          type: string
          title: Dwell Id
          description: As sent.
        time:
          type: string
          title: Time
          description: As sent.
        carrier_hz:
          type: number
          title: Carrier Hz
          description: The dwell's carrier frequency.
        radar:
          type: string
          title: Radar
          description: The name of the radar profile that it was read with.
        source:
          type: string
          title: Source
          description: 'From the command line only: the dwell file''s whole path.'
        model_version:
          type: string
          title: Model Version
          description: The version that made this answer.
        model_checksum:
          type: string
          title: Model Checksum
          description: The SHA-256 of that version's `model.onnx`.
        land_mask:
          type: string
          title: Land Mask
          description: 'What a fix was matched to: `world`, or a checksum.'
        classes:
          items:
            type: string
          type: array
          title: Classes
          description: What the labels stand for.
        domain_weights:
          additionalProperties:
            type: number
          type: object
          title: Domain Weights
          description: The mean weight of each training domain.
        warnings:
          items:
            type: string
          type: array
          title: Warnings
          description: What was odd about the dwell.
        ignored_variables:
          items:
            type: string
          type: array
          title: Ignored Variables
          description: The variables that were not used.
        labels:
          items:
            items:
              type: integer
            type: array
          type: array
          title: Labels
          description: '[range][azimuth]: An index into `classes`, or 255 for no usable clutter.'
        confidence:
          items:
            items:
              anyOf:
              - type: number
              - type: 'null'
            type: array
          type: array
          title: Confidence
          description: '[range][azimuth]: The probability of the label.'
      type: object
      required:
      - model_version
      - classes
      - domain_weights
      - warnings
      - ignored_variables
      - labels
      - confidence
      title: Classification
      description: A dwell's map of sea, land and boundary.
    CombinedFix:
      properties:
        status:
          type: string
          enum:
          - ok
          - partial
          - refused
          title: Status
          description: Whether both directions are fixed, one, or neither.
        reason:
          type: string
          title: Reason
          description: Why.
        constrained_bearing_deg:
          type: number
          title: Constrained Bearing Deg
          description: The one direction that a `partial` fix settles, from true north.
        range_offset_km:
          type: number
          title: Range Offset Km
          description: Away from the radar is positive.
        cross_range_offset_km:
          type: number
          title: Cross Range Offset Km
          description: Clockwise is positive.
        east_offset_km:
          type: number
          title: East Offset Km
          description: The same offset on the map.
        north_offset_km:
          type: number
          title: North Offset Km
          description: The same offset on the map.
        virtual_height_km:
          type: number
          title: Virtual Height Km
          description: The fitted height at the matched coast.
        virtual_height_sigma_km:
          type: number
          title: Virtual Height Sigma Km
          description: Its standard deviation.
        covariance_km2:
          items:
            items:
              type: number
            type: array
          type: array
          title: Covariance Km2
          description: Of range and cross-range; of east and north if `lat` and `lon` came in.
        lat:
          items:
            items:
              anyOf:
              - type: number
              - type: 'null'
            type: array
          type: array
          title: Lat
          description: '[range][azimuth]: The corrected latitude.'
        lon:
          items:
            items:
              anyOf:
              - type: number
              - type: 'null'
            type: array
          type: array
          title: Lon
          description: '[range][azimuth]: The corrected longitude.'
        error95_km:
          items:
            items:
              anyOf:
              - type: number
              - type: 'null'
            type: array
          type: array
          title: Error95 Km
          description: '[range][azimuth]: The radius that holds the true position 19 times in 20.'
        dwells:
          items:
            type: integer
          type: array
          title: Dwells
          description: The dwells that it is made of, counted from 0.
        left_out:
          items:
            type: integer
          type: array
          title: Left Out
          description: Those whose fixes disagree with it.
      type: object
      required:
      - status
      - reason
      - dwells
      - left_out
      title: CombinedFix
      description: The fixes of one sector as one. It has no per-cell fields.
    ConfigTensor:
      properties:
        name:
          type: string
          title: Name
        data_type:
          type: string
          title: Data Type
        dims:
          items:
            type: integer
          type: array
          title: Dims
      type: object
      required:
      - name
      - data_type
      - dims
      title: ConfigTensor
    ConsoleState:
      properties:
        now_s:
          type: number
          title: Now S
          description: The service's clock, in Unix time.
        stale_fix_s:
          type: number
          title: Stale Fix S
        sites:
          items:
            $ref: '#/components/schemas/SiteState'
          type: array
          title: Sites
          description: In the order of their first fix.
        dwells:
          items:
            $ref: '#/components/schemas/DwellSummary'
          type: array
          title: Dwells
          description: Newest first.
        kept:
          items:
            type: string
          type: array
          title: Kept
          description: The ids of those whose cells can still be opened.
        latency:
          anyOf:
          - $ref: '#/components/schemas/Latency'
          - type: 'null'
        queue_trouble:
          anyOf:
          - type: string
          - type: 'null'
          title: Queue Trouble
          description: Why scans cannot be taken, if they cannot.
        radars:
          items:
            type: string
          type: array
          title: Radars
          description: The names of the radar profiles, for a trial.
      type: object
      required:
      - now_s
      - stale_fix_s
      - sites
      - dwells
      - kept
      - latency
      - queue_trouble
      - radars
      title: ConsoleState
    DwellSummary:
      properties:
        id:
          type: string
          title: Id
        at_s:
          type: number
          title: At S
          description: When it was answered; Unix time.
        dwell_id:
          anyOf:
          - type: string
          - type: 'null'
          title: Dwell Id
        time:
          anyOf:
          - type: string
          - type: 'null'
          title: Time
        model_version:
          type: string
          title: Model Version
        work_ms:
          type: number
          title: Work Ms
          description: The sum of its stages.
        warnings:
          items:
            type: string
          type: array
          title: Warnings
        place:
          anyOf:
          - $ref: '#/components/schemas/Place'
          - type: 'null'
        fix:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
          title: Fix
          description: '`registration` without its per-cell fields.'
        site:
          anyOf:
          - type: string
          - type: 'null'
          title: Site
          description: The site under which a live fix is filed.
      type: object
      required:
      - dwell_id
      - time
      - model_version
      - work_ms
      - warnings
      - place
      - fix
      title: DwellSummary
    DwellView:
      properties:
        note:
          $ref: '#/components/schemas/DwellSummary'
        classes:
          items:
            type: string
          type: array
          title: Classes
        labels:
          items:
            items:
              type: integer
            type: array
          type: array
          title: Labels
        ground:
          anyOf:
          - $ref: '#/components/schemas/Ground'
          - type: 'null'
          description: Null for a dwell without geometry.
      additionalProperties: false
      type: object
      required:
      - note
      - classes
      - labels
      - ground
      title: DwellView
    Error:
      properties:
        error:
          type: string
          title: Error
      type: object
      required:
      - error
      title: Error
    GraticuleLine:
      properties:
        name:
          type: string
          title: Name
        line:
          items:
            prefixItems:
            - type: number
            - type: number
            type: array
            maxItems: 2
            minItems: 2
          type: array
          title: Line
      type: object
      required:
      - name
      - line
      title: GraticuleLine
    Ground:
      properties:
        nominal:
          items:
            items:
              prefixItems:
              - type: number
              - type: number
              type: array
              maxItems: 2
              minItems: 2
            type: array
          type: array
          title: Nominal
          description: '[range + 1][azimuth + 1] corners of cells.'
        corrected:
          anyOf:
          - items:
              items:
                prefixItems:
                - type: number
                - type: number
                type: array
                maxItems: 2
                minItems: 2
              type: array
            type: array
          - type: 'null'
          title: Corrected
        anchor:
          anyOf:
          - prefixItems:
            - type: number
            - type: number
            type: array
            maxItems: 2
            minItems: 2
          - type: 'null'
          title: Anchor
          description: The nominal place at which the offsets hold.
        unplaced:
          items:
            prefixItems:
            - type: integer
            - type: integer
            type: array
            maxItems: 2
            minItems: 2
          type: array
          title: Unplaced
          description: The cells that have no position.
          default: []
        backdrop:
          $ref: '#/components/schemas/Backdrop'
      additionalProperties: false
      type: object
      required:
      - nominal
      - backdrop
      title: Ground
      description: Points are km east and north of a centre near the dwell's.
    IndexEntry:
      properties:
        name:
          type: string
          title: Name
        version:
          type: string
          title: Version
        state:
          type: string
          enum:
          - READY
          - UNAVAILABLE
          title: State
        reason:
          type: string
          title: Reason
      type: object
      required:
      - name
      - version
      - state
      - reason
      title: IndexEntry
    JsonValue: {}
    Latency:
      properties:
        median_ms:
          type: number
          title: Median Ms
        slowest_ms:
          type: number
          title: Slowest Ms
      type: object
      required:
      - median_ms
      - slowest_ms
      title: Latency
      description: Of the recent dwells' `work_ms`.
    Live:
      properties:
        live:
          type: boolean
          const: true
          title: Live
          default: true
      type: object
      title: Live
    Load:
      properties:
        waiting_dwells:
          type: integer
          title: Waiting Dwells
        running_dwells:
          type: integer
          title: Running Dwells
        blocked_dwells:
          type: integer
          title: Blocked Dwells
        oldest_age_s:
          type: number
          title: Oldest Age S
        held_bytes:
          type: integer
          title: Held Bytes
        limit_bytes:
          type: integer
          title: Limit Bytes
        workers:
          type: integer
          title: Workers
        troubled_scans:
          type: integer
          title: Troubled Scans
      type: object
      required:
      - waiting_dwells
      - running_dwells
      - blocked_dwells
      - oldest_age_s
      - held_bytes
      - limit_bytes
      - workers
      - troubled_scans
      title: Load
    ModelConfig:
      properties:
        name:
          type: string
          title: Name
        platform:
          type: string
          title: Platform
        max_batch_size:
          type: integer
          title: Max Batch Size
          default: 0
        input:
          items:
            $ref: '#/components/schemas/ConfigTensor'
          type: array
          title: Input
        output:
          items:
            $ref: '#/components/schemas/ConfigTensor'
          type: array
          title: Output
      type: object
      required:
      - name
      - platform
      - input
      - output
      title: ModelConfig
    ModelMetadata:
      properties:
        name:
          type: string
          title: Name
        versions:
          items:
            type: string
          type: array
          title: Versions
        platform:
          type: string
          title: Platform
        inputs:
          items:
            $ref: '#/components/schemas/Tensor'
          type: array
          title: Inputs
        outputs:
          items:
            $ref: '#/components/schemas/Tensor'
          type: array
          title: Outputs
        parameters:
          additionalProperties:
            type: string
          type: object
          title: Parameters
      type: object
      required:
      - name
      - versions
      - platform
      - inputs
      - outputs
      - parameters
      title: ModelMetadata
    ModelReady:
      properties:
        name:
          type: string
          title: Name
        ready:
          type: boolean
          const: true
          title: Ready
          default: true
      type: object
      required:
      - name
      title: ModelReady
    Overview:
      properties:
        active:
          anyOf:
          - type: string
          - type: 'null'
          title: Active
        device:
          anyOf:
          - type: string
          - type: 'null'
          title: Device
        shadow:
          anyOf:
          - $ref: '#/components/schemas/ShadowReport'
          - type: 'null'
        versions:
          items:
            $ref: '#/components/schemas/VersionEntry'
          type: array
          title: Versions
        rollback_to:
          anyOf:
          - type: string
          - type: 'null'
          title: Rollback To
          description: The version that a rollback would bring back.
        revision:
          type: integer
          title: Revision
          description: Send it as `if_revision` with a change.
          default: 0
        changes:
          items:
            $ref: '#/components/schemas/Change'
          type: array
          title: Changes
          description: The last 100, oldest first.
      type: object
      required:
      - active
      - device
      - shadow
      - versions
      - rollback_to
      - changes
      title: Overview
    Place:
      properties:
        lat:
          type: number
          title: Lat
        lon:
          type: number
          title: Lon
        is_receiver:
          type: boolean
          title: Is Receiver
      type: object
      required:
      - lat
      - lon
      - is_receiver
      title: Place
      description: The receiver; or, for a dwell that came with `lat` and `lon`, its middle cell.
    Ready:
      properties:
        ready:
          type: boolean
          const: true
          title: Ready
          default: true
      type: object
      title: Ready
    RecentScans:
      properties:
        scans:
          items:
            $ref: '#/components/schemas/ScanSummary'
          type: array
          title: Scans
        queue:
          $ref: '#/components/schemas/Load'
      type: object
      required:
      - scans
      - queue
      title: RecentScans
    RegisteredClassification:
      properties:
        dwell_id:
          type: string
          title: Dwell Id
          description: As sent.
        time:
          type: string
          title: Time
          description: As sent.
        carrier_hz:
          type: number
          title: Carrier Hz
          description: The dwell's carrier frequency.
        radar:
          type: string
          title: Radar
          description: The name of the radar profile that it was read with.
        source:
          type: string
          title: Source
          description: 'From the command line only: the dwell file''s whole path.'
        model_version:
          type: string
          title: Model Version
          description: The version that made this answer.
        model_checksum:
          type: string
          title: Model Checksum
          description: The SHA-256 of that version's `model.onnx`.
        land_mask:
          type: string
          title: Land Mask
          description: 'What a fix was matched to: `world`, or a checksum.'
        classes:
          items:
            type: string
          type: array
          title: Classes
          description: What the labels stand for.
        domain_weights:
          additionalProperties:
            type: number
          type: object
          title: Domain Weights
          description: The mean weight of each training domain.
        warnings:
          items:
            type: string
          type: array
          title: Warnings
          description: What was odd about the dwell.
        ignored_variables:
          items:
            type: string
          type: array
          title: Ignored Variables
          description: The variables that were not used.
        labels:
          items:
            items:
              type: integer
            type: array
          type: array
          title: Labels
          description: '[range][azimuth]: An index into `classes`, or 255 for no usable clutter.'
        confidence:
          items:
            items:
              anyOf:
              - type: number
              - type: 'null'
            type: array
          type: array
          title: Confidence
          description: '[range][azimuth]: The probability of the label.'
        registration:
          $ref: '#/components/schemas/Registration'
      type: object
      required:
      - model_version
      - classes
      - domain_weights
      - warnings
      - ignored_variables
      - labels
      - confidence
      - registration
      title: RegisteredClassification
    Registration:
      properties:
        status:
          type: string
          enum:
          - ok
          - partial
          - refused
          title: Status
          description: Whether both directions are fixed, one, or neither.
        reason:
          type: string
          title: Reason
          description: Why.
        constrained_bearing_deg:
          type: number
          title: Constrained Bearing Deg
          description: The one direction that a `partial` fix settles, from true north.
        range_offset_km:
          type: number
          title: Range Offset Km
          description: Away from the radar is positive.
        cross_range_offset_km:
          type: number
          title: Cross Range Offset Km
          description: Clockwise is positive.
        east_offset_km:
          type: number
          title: East Offset Km
          description: The same offset on the map.
        north_offset_km:
          type: number
          title: North Offset Km
          description: The same offset on the map.
        virtual_height_km:
          type: number
          title: Virtual Height Km
          description: The fitted height at the matched coast.
        virtual_height_sigma_km:
          type: number
          title: Virtual Height Sigma Km
          description: Its standard deviation.
        covariance_km2:
          items:
            items:
              type: number
            type: array
          type: array
          title: Covariance Km2
          description: Of range and cross-range; of east and north if `lat` and `lon` came in.
        lat:
          items:
            items:
              anyOf:
              - type: number
              - type: 'null'
            type: array
          type: array
          title: Lat
          description: '[range][azimuth]: The corrected latitude.'
        lon:
          items:
            items:
              anyOf:
              - type: number
              - type: 'null'
            type: array
          type: array
          title: Lon
          description: '[range][azimuth]: The corrected longitude.'
        error95_km:
          items:
            items:
              anyOf:
              - type: number
              - type: 'null'
            type: array
          type: array
          title: Error95 Km
          description: '[range][azimuth]: The radius that holds the true position 19 times in 20.'
      type: object
      required:
      - status
      - reason
      title: Registration
      description: True = nominal + offset, on the ground at the matched coast. A refusal has no numbers.
    ScanHead:
      properties:
        id:
          type: string
          title: Id
        status:
          type: string
          enum:
          - queued
          - running
          - done
          - failed
          title: Status
          description: '`failed` only if every dwell failed.'
        model_version:
          type: string
          title: Model Version
        submitted_at:
          type: string
          format: date-time
          title: Submitted At
        finished_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          title: Finished At
        expires_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          title: Expires At
        files:
          items:
            anyOf:
            - type: string
            - type: 'null'
          type: array
          title: Files
          description: The name of each dwell's file, in order.
        waiting:
          items:
            anyOf:
            - type: string
            - type: 'null'
          type: array
          title: Waiting
          description: For each dwell, why it cannot run at present.
      type: object
      required:
      - id
      - status
      - model_version
      - submitted_at
      - finished_at
      - expires_at
      - files
      - waiting
      title: ScanHead
    ScanResult:
      properties:
        id:
          type: string
          title: Id
        status:
          type: string
          enum:
          - queued
          - running
          - done
          - failed
          title: Status
          description: '`failed` only if every dwell failed.'
        model_version:
          type: string
          title: Model Version
        submitted_at:
          type: string
          format: date-time
          title: Submitted At
        finished_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          title: Finished At
        expires_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          title: Expires At
        files:
          items:
            anyOf:
            - type: string
            - type: 'null'
          type: array
          title: Files
          description: The name of each dwell's file, in order.
        waiting:
          items:
            anyOf:
            - type: string
            - type: 'null'
          type: array
          title: Waiting
          description: For each dwell, why it cannot run at present.
        results:
          items:
            anyOf:
            - $ref: '#/components/schemas/Answer'
            - $ref: '#/components/schemas/Error'
            - type: 'null'
          type: array
          title: Results
          description: 'For each dwell in upload order: its direct answer, its error, or null so far.'
        combined:
          items:
            $ref: '#/components/schemas/CombinedFix'
          type: array
          title: Combined
          description: Empty until the scan has ended.
      type: object
      required:
      - id
      - status
      - model_version
      - submitted_at
      - finished_at
      - expires_at
      - files
      - waiting
      - results
      - combined
      title: ScanResult
    ScanSummary:
      properties:
        id:
          type: string
          title: Id
        status:
          type: string
          enum:
          - queued
          - running
          - done
          - failed
          title: Status
          description: '`failed` only if every dwell failed.'
        model_version:
          type: string
          title: Model Version
        submitted_at:
          type: string
          format: date-time
          title: Submitted At
        finished_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          title: Finished At
        expires_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          title: Expires At
        files:
          items:
            anyOf:
            - type: string
            - type: 'null'
          type: array
          title: Files
          description: The name of each dwell's file, in order.
        waiting:
          items:
            anyOf:
            - type: string
            - type: 'null'
          type: array
          title: Waiting
          description: For each dwell, why it cannot run at present.
        summaries:
          items:
            anyOf:
            - additionalProperties: true
              type: object
            - type: 'null'
          type: array
          title: Summaries
          description: The results without their per-cell arrays. Equal `sector`s share their cells.
      type: object
      required:
      - id
      - status
      - model_version
      - submitted_at
      - finished_at
      - expires_at
      - files
      - waiting
      - summaries
      title: ScanSummary
    ServerMetadata:
      properties:
        name:
          type: string
          title: Name
        version:
          type: string
          title: Version
        extensions:
          items:
            type: string
          type: array
          title: Extensions
      type: object
      required:
      - name
      - version
      - extensions
      title: ServerMetadata
    Serving:
      properties:
        active:
          anyOf:
          - type: string
          - type: 'null'
          title: Active
        device:
          anyOf:
          - type: string
          - type: 'null'
          title: Device
        shadow:
          anyOf:
          - $ref: '#/components/schemas/ShadowReport'
          - type: 'null'
      type: object
      required:
      - active
      - device
      - shadow
      title: Serving
    ShadowReport:
      properties:
        version:
          type: string
          title: Version
        active_version:
          type: string
          title: Active Version
        dwells:
          type: integer
          title: Dwells
          default: 0
        refused_dwells:
          type: integer
          title: Refused Dwells
          description: Dwells that only the active version could take.
          default: 0
        cells:
          type: integer
          title: Cells
          description: Cells that either version found usable.
          default: 0
        disagreeing_cells:
          type: integer
          title: Disagreeing Cells
          default: 0
        active_ms:
          anyOf:
          - type: number
          - type: 'null'
          title: Active Ms
          description: Mean time to classify a dwell.
        shadow_ms:
          anyOf:
          - type: number
          - type: 'null'
          title: Shadow Ms
        disagreement:
          anyOf:
          - type: number
          - type: 'null'
          title: Disagreement
          description: The share of cells on which the two differ.
          readOnly: true
      type: object
      required:
      - version
      - active_version
      - disagreement
      title: ShadowReport
      description: What this process has seen since either version last changed.
    Share:
      properties:
        name:
          type: string
          title: Name
        share:
          type: number
          title: Share
      type: object
      required:
      - name
      - share
      title: Share
    SiteState:
      properties:
        name:
          type: string
          title: Name
        lock:
          type: string
          enum:
          - locked
          - holding
          - stale
          - unlocked
          title: Lock
          description: '`locked`: the latest fix is ok. `holding`: it is not, but a recent one was. `stale`:
            the last ok fix is too old. `unlocked`: there has been none.'
        last_ok_at_s:
          anyOf:
          - type: number
          - type: 'null'
          title: Last Ok At S
        latest:
          $ref: '#/components/schemas/DwellSummary'
      type: object
      required:
      - name
      - lock
      - last_ok_at_s
      - latest
      title: SiteState
    Tensor:
      properties:
        name:
          type: string
          title: Name
        datatype:
          type: string
          title: Datatype
        shape:
          items:
            type: integer
          type: array
          title: Shape
      type: object
      required:
      - name
      - datatype
      - shape
      title: Tensor
    TrendPoint:
      properties:
        at_s:
          type: number
          title: At S
        status:
          type: string
          enum:
          - ok
          - partial
          - refused
          title: Status
        offset_km:
          anyOf:
          - items:
              type: number
            type: array
          - type: 'null'
          title: Offset Km
        sigma_km:
          anyOf:
          - items:
              type: number
            type: array
          - type: 'null'
          title: Sigma Km
        virtual_height_km:
          anyOf:
          - type: number
          - type: 'null'
          title: Virtual Height Km
      type: object
      required:
      - at_s
      - status
      title: TrendPoint
      description: Pairs are range and cross-range at a receiver's site, and otherwise east and north.
    VersionEntry:
      properties:
        version:
          type: string
          title: Version
        active:
          type: boolean
          title: Active
        manifest:
          anyOf:
          - additionalProperties:
              $ref: '#/components/schemas/JsonValue'
            type: object
          - type: 'null'
          title: Manifest
          description: Without its probes.
        error:
          anyOf:
          - type: string
          - type: 'null'
          title: Error
          description: What is wrong with a damaged version.
        objection:
          anyOf:
          - type: string
          - type: 'null'
          title: Objection
          description: Why it is activated only when forced.
        summary:
          type: string
          title: Summary
          description: One line for a person.
      type: object
      required:
      - version
      - active
      - summary
      title: VersionEntry
  securitySchemes:
    apiKey:
      type: http
      scheme: bearer
      description: COASTLOCK_API_KEY, where it is set. The admin key is accepted too.
    adminKey:
      type: http
      scheme: bearer
      description: COASTLOCK_ADMIN_KEY, or the file `admin.key` in the data folder.
