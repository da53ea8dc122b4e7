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
  /v1/locate:
    post:
      tags:
      - Live correction
      summary: Locate
      description: Radar coordinates to the ground, or the reverse, from every dwell answered so far.
      operationId: locate
      requestBody:
        content:
          application/json:
            schema:
              properties:
                radar:
                  anyOf:
                  - type: string
                    maxLength: 200
                  - type: 'null'
                  title: Radar
                  description: A profile's name, or an id.
                site_lat:
                  anyOf:
                  - type: number
                    maximum: 90.0
                    minimum: -90.0
                  - type: 'null'
                  title: Site Lat
                site_lon:
                  anyOf:
                  - type: number
                    maximum: 360.0
                    minimum: -360.0
                  - type: 'null'
                  title: Site Lon
                boresight_deg:
                  anyOf:
                  - type: number
                    maximum: 360.0
                    minimum: -360.0
                  - type: 'null'
                  title: Boresight Deg
                tx_lat:
                  anyOf:
                  - type: number
                    maximum: 90.0
                    minimum: -90.0
                  - type: 'null'
                  title: Tx Lat
                  description: By default, as in the nearest dwell.
                tx_lon:
                  anyOf:
                  - type: number
                    maximum: 360.0
                    minimum: -360.0
                  - type: 'null'
                  title: Tx Lon
                carrier_hz:
                  type: number
                  maximum: 50000000.0
                  minimum: 3000000.0
                  title: Carrier Hz
                time:
                  anyOf:
                  - type: string
                    maxLength: 100
                  - type: 'null'
                  title: Time
                  description: ISO 8601; by default, now.
                mode:
                  anyOf:
                  - type: string
                    enum:
                    - E
                    - F
                    - F-high
                    - EF
                    - FE
                    - 2F
                  - type: 'null'
                  title: Mode
                  description: By default, the strongest seen at each point.
                range_km:
                  anyOf:
                  - items:
                      anyOf:
                      - type: number
                      - type: 'null'
                    type: array
                  - type: 'null'
                  title: Range Km
                  description: Group range.
                azimuth_deg:
                  anyOf:
                  - items:
                      anyOf:
                      - type: number
                      - type: 'null'
                    type: array
                  - type: 'null'
                  title: Azimuth Deg
                  description: Steer angle from boresight.
                lat:
                  anyOf:
                  - items:
                      anyOf:
                      - type: number
                      - type: 'null'
                    type: array
                  - type: 'null'
                  title: Lat
                lon:
                  anyOf:
                  - items:
                      anyOf:
                      - type: number
                      - type: 'null'
                    type: array
                  - type: 'null'
                  title: Lon
              additionalProperties: false
              type: object
              required:
              - carrier_hz
              title: Locate
              description: Either `range_km` and `azimuth_deg`, or `lat` and `lon`, as lists of equal
                length.
        required: true
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Located'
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
      security:
      - apiKey: []
  /v1/table:
    get:
      tags:
      - Live correction
      summary: Table
      description: Each mode's positions over a grid of range and steer angle, as NetCDF or CSV.
      operationId: table
      parameters:
      - name: radar
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            maxLength: 200
          - type: 'null'
          description: A profile's name, or an id.
          title: Radar
        description: A profile's name, or an id.
      - name: site_lat
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 90
            minimum: -90
          - type: 'null'
          title: Site Lat
      - name: site_lon
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 360
            minimum: -360
          - type: 'null'
          title: Site Lon
      - name: boresight_deg
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 360
            minimum: -360
          - type: 'null'
          title: Boresight Deg
      - name: tx_lat
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 90
            minimum: -90
          - type: 'null'
          description: By default, as in the nearest dwell.
          title: Tx Lat
        description: By default, as in the nearest dwell.
      - name: tx_lon
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 360
            minimum: -360
          - type: 'null'
          title: Tx Lon
      - name: carrier_hz
        in: query
        required: true
        schema:
          type: number
          maximum: 50000000.0
          minimum: 3000000.0
          title: Carrier Hz
      - name: time
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            maxLength: 100
          - type: 'null'
          description: ISO 8601; by default, now.
          title: Time
        description: ISO 8601; by default, now.
      - name: mode
        in: query
        required: false
        schema:
          type: array
          items:
            enum:
            - E
            - F
            - F-high
            - EF
            - FE
            - 2F
            type: string
          maxItems: 6
          description: By default, F and all those seen.
          default: []
          title: Mode
        description: By default, F and all those seen.
      - name: range_min_km
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 20000
            minimum: 0
          - type: 'null'
          title: Range Min Km
      - name: range_max_km
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 20000
            minimum: 0
          - type: 'null'
          title: Range Max Km
      - name: range_step_km
        in: query
        required: false
        schema:
          type: number
          maximum: 20000
          minimum: 0.01
          default: 20
          title: Range Step Km
      - name: azimuth_min_deg
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 90
            minimum: -90
          - type: 'null'
          title: Azimuth Min Deg
      - name: azimuth_max_deg
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 90
            minimum: -90
          - type: 'null'
          title: Azimuth Max Deg
      - name: azimuth_step_deg
        in: query
        required: false
        schema:
          type: number
          maximum: 180
          minimum: 0.001
          default: 1
          title: Azimuth Step Deg
      - name: format
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - netcdf
            - csv
            type: string
          - type: 'null'
          description: Instead of `Accept`.
          title: Format
        description: Instead of `Accept`.
      responses:
        '200':
          description: Successful Response
          content:
            application/x-netcdf:
              schema:
                type: string
                format: binary
            text/csv:
              schema:
                type: string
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
      security:
      - apiKey: []
  /v1/fixes:
    get:
      tags:
      - Live correction
      summary: List Fixes
      description: A row for each registered dwell. With CSV, the cursor is in the header `X-Next`.
      operationId: list_fixes
      parameters:
      - name: radar
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            maxLength: 200
          - type: 'null'
          description: A profile's name, or an id.
          title: Radar
        description: A profile's name, or an id.
      - name: status
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - ok
            - partial
            - refused
            type: string
          - type: 'null'
          title: Status
      - name: sector
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            maxLength: 200
          - type: 'null'
          title: Sector
      - name: since
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            maxLength: 100
          - type: 'null'
          description: ISO 8601, included.
          title: Since
        description: ISO 8601, included.
      - name: until
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            maxLength: 100
          - type: 'null'
          description: ISO 8601, not included.
          title: Until
        description: ISO 8601, not included.
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          maximum: 10000
          minimum: 1
          default: 100
          title: Limit
      - name: order
        in: query
        required: false
        schema:
          enum:
          - oldest
          - newest
          type: string
          description: Which come first.
          default: oldest
          title: Order
        description: Which come first.
      - name: next
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            maxLength: 100
          - type: 'null'
          description: The last answer's `next`.
          title: Next
        description: The last answer's `next`.
      - name: cursor
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            maxLength: 100
          - type: 'null'
          description: Another name for `next`.
          title: Cursor
        description: Another name for `next`.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FixPage'
            text/csv:
              schema:
                type: string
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
  /v1/fixes/{id}:
    get:
      tags:
      - Live correction
      summary: Get Fix
      description: One row, with all else that the log keeps of its dwell.
      operationId: get_fix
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
                $ref: '#/components/schemas/WholeFix'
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
  /v1/radars:
    get:
      tags:
      - Live correction
      summary: List Radars
      description: The 32 most recently heard radars, with their sectors' states and their steady errors.
      operationId: list_radars
      parameters:
      - name: radar
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            maxLength: 200
          - type: 'null'
          description: A profile's name, or an id.
          title: Radar
        description: A profile's name, or an id.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RadarList'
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
  /v1/soundings:
    post:
      tags:
      - Live correction
      summary: Add Soundings
      description: An ionosonde's reading, a list of them, or a GIRO text export. All radars near it gain.
      operationId: add_soundings
      requestBody:
        content:
          application/json:
            schema:
              properties:
                lat:
                  type: number
                  maximum: 90.0
                  minimum: -90.0
                  title: Lat
                lon:
                  type: number
                  maximum: 360.0
                  minimum: -180.0
                  title: Lon
                time:
                  type: string
                  format: date-time
                  title: Time
                  description: With no zone, it is UTC.
                station:
                  anyOf:
                  - type: string
                    maxLength: 100
                  - type: 'null'
                  title: Station
                height_km:
                  anyOf:
                  - items:
                      type: number
                      maximum: 30000.0
                      minimum: 0.0
                    type: array
                    maxItems: 5000
                  - type: 'null'
                  title: Height Km
                  description: True heights.
                plasma_mhz:
                  anyOf:
                  - items:
                      anyOf:
                      - type: number
                        maximum: 30.0
                        minimum: 0.0
                      - type: 'null'
                    type: array
                    maxItems: 5000
                  - type: 'null'
                  title: Plasma Mhz
                fof2_mhz:
                  anyOf:
                  - type: number
                    maximum: 30.0
                    minimum: 0.5
                  - type: 'null'
                  title: Fof2 Mhz
                hmf2_km:
                  anyOf:
                  - type: number
                    maximum: 600.0
                    minimum: 150.0
                  - type: 'null'
                  title: Hmf2 Km
                m3000f2:
                  anyOf:
                  - type: number
                    maximum: 4.5
                    minimum: 1.9
                  - type: 'null'
                  title: M3000F2
                  description: Gives a missing `hmf2_km`.
                yf2_km:
                  anyOf:
                  - type: number
                    maximum: 400.0
                    minimum: 10.0
                  - type: 'null'
                  title: Yf2 Km
                  description: The parabola's half thickness.
                b0_km:
                  anyOf:
                  - type: number
                    maximum: 400.0
                    minimum: 10.0
                  - type: 'null'
                  title: B0 Km
                  description: The IRI's thickness.
                b1:
                  anyOf:
                  - type: number
                    maximum: 10.0
                    minimum: 0.5
                  - type: 'null'
                  title: B1
                  description: The IRI's shape.
                fof1_mhz:
                  anyOf:
                  - type: number
                    maximum: 12.0
                    minimum: 0.5
                  - type: 'null'
                  title: Fof1 Mhz
                hmf1_km:
                  anyOf:
                  - type: number
                    maximum: 350.0
                    minimum: 120.0
                  - type: 'null'
                  title: Hmf1 Km
                foe_mhz:
                  anyOf:
                  - type: number
                    maximum: 8.0
                    minimum: 0.1
                  - type: 'null'
                  title: Foe Mhz
                hme_km:
                  anyOf:
                  - type: number
                    maximum: 150.0
                    minimum: 80.0
                  - type: 'null'
                  title: Hme Km
                height_sigma_km:
                  type: number
                  maximum: 200.0
                  exclusiveMinimum: 0.0
                  title: Height Sigma Km
                  description: The error of the heights.
                  default: 10
                frequency_sigma_mhz:
                  type: number
                  maximum: 5.0
                  exclusiveMinimum: 0.0
                  title: Frequency Sigma Mhz
                  description: That of the frequencies.
                  default: 0.1
              additionalProperties: false
              type: object
              required:
              - lat
              - lon
              - time
              title: Sounding
              description: A place, a time, and either a profile or scaled values. Letter case does not
                matter.
          text/plain:
            schema:
              type: string
        required: true
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SoundingsTaken'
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
      description: 503 too until the code is compiled and the model is warm, but not while Redis is down.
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
      description: Each radar's lock, and the latest live dwells.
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
  /v1/console/coverage:
    get:
      tags:
      - Console
      summary: Site Coverage
      description: A radar's sectors as they lie now, with their error radii and heights.
      operationId: site_coverage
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
                $ref: '#/components/schemas/Coverage'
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
  /v1/console/point:
    get:
      tags:
      - Console
      summary: Site Point
      description: A point's radar coordinates by each mode, now.
      operationId: site_point
      parameters:
      - name: lat
        in: query
        required: true
        schema:
          type: number
          maximum: 90
          minimum: -90
          title: Lat
      - name: lon
        in: query
        required: true
        schema:
          type: number
          maximum: 360
          minimum: -360
          title: Lon
      - name: sector
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The `name` of one of its sectors.
          title: Sector
        description: The `name` of one of its sectors.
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
                $ref: '#/components/schemas/PointView'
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
  /v1/console/fixes:
    get:
      tags:
      - Console
      summary: Site Fixes
      description: A radar's last 100 fixes, or those before a time.
      operationId: site_fixes
      parameters:
      - name: until_s
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 1000000000000.0
            minimum: -1000000000000.0
          - type: 'null'
          description: Unix time, not included.
          title: Until S
        description: Unix time, not included.
      - name: sector
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The `name` of one of its sectors.
          title: Sector
        description: The `name` of one of its sectors.
      - name: status
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - ok
            - partial
            - refused
            type: string
          - type: 'null'
          title: Status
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
                $ref: '#/components/schemas/FixList'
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
  /v1/console/trend:
    get:
      tags:
      - Console
      summary: Site Trend
      description: A radar's last 720 fixes, or at most so many from a span of time; oldest first.
      operationId: site_trend
      parameters:
      - name: until_s
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 1000000000000.0
            minimum: -1000000000000.0
          - type: 'null'
          description: Unix time, not included.
          title: Until S
        description: Unix time, not included.
      - name: span_s
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 1000000000.0
            minimum: 1
          - type: 'null'
          title: Span S
      - name: sector
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The `name` of one of its sectors.
          title: Sector
        description: The `name` of one of its sectors.
      - name: status
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - ok
            - partial
            - refused
            type: string
          - type: 'null'
          title: Status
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
  /v1/console/dwells/{id}:
    get:
      tags:
      - Console
      summary: Kept Dwell
      description: The map of a recent dwell or trial, with the coast around it; or any fix of the log.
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
  /v1/console/dwells/{id}/cells:
    get:
      tags:
      - Console
      summary: Kept Cells
      description: 'Every cell at once: the fields of one cell, each of them [range][azimuth].'
      operationId: kept_cells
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
                type: object
                additionalProperties: true
                title: Response Kept Cells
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
        centre:
          prefixItems:
          - type: number
          - type: number
          type: array
          maxItems: 2
          minItems: 2
          title: Centre
          description: Latitude and longitude, of an azimuthal equidistant map.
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
      type: object
      required:
      - centre
      - half_km
      - land
      title: Backdrop
    CellView:
      properties:
        row:
          type: integer
          title: Row
        beam:
          type: integer
          title: Beam
        label:
          type: integer
          title: Label
        mode:
          anyOf:
          - type: integer
          - type: 'null'
          title: Mode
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
        nominal_lat:
          anyOf:
          - type: number
          - type: 'null'
          title: Nominal Lat
        nominal_lon:
          anyOf:
          - type: number
          - type: 'null'
          title: Nominal Lon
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
      - row
      - beam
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
        modes:
          items:
            $ref: '#/components/schemas/ModeFields'
          type: array
          title: Modes
          description: 'With a radar''s own geometry: those found, strongest first.'
        mode:
          items:
            items:
              type: integer
            type: array
          type: array
          title: Mode
          description: '[range][azimuth]: The strongest mode, as an index into `modes`; 255 for no clutter.'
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
        now_s:
          type: number
          title: Now S
          description: The service's clock, in Unix time.
        stale_fix_s:
          type: number
          title: Stale Fix S
        retention_s:
          type: number
          title: Retention S
          description: How long the fix log keeps a fix, at most.
        sites:
          items:
            $ref: '#/components/schemas/SiteState'
          type: array
          title: Sites
          description: The radars of the fix log.
        log_trouble:
          anyOf:
          - type: string
          - type: 'null'
          title: Log Trouble
          description: Why the fix log is down, if it is.
        queue:
          anyOf:
          - $ref: '#/components/schemas/Load'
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
        model_version:
          type: string
          title: Model Version
        device:
          type: string
          title: Device
        key_is_admin:
          type: boolean
          title: Key Is Admin
          description: If so, the page does not store the key that it sent.
      type: object
      required:
      - dwells
      - kept
      - latency
      - now_s
      - stale_fix_s
      - retention_s
      - sites
      - log_trouble
      - queue
      - queue_trouble
      - radars
      - model_version
      - device
      - key_is_admin
      title: ConsoleState
    Coverage:
      properties:
        receiver:
          prefixItems:
          - type: number
          - type: number
          type: array
          maxItems: 2
          minItems: 2
          title: Receiver
        extent:
          items:
            prefixItems:
            - type: number
            - type: number
            type: array
            maxItems: 2
            minItems: 2
          type: array
          title: Extent
          description: The nominal outlines, which do not move.
        sectors:
          items:
            $ref: '#/components/schemas/SectorCoverage'
          type: array
          title: Sectors
        backdrop:
          $ref: '#/components/schemas/Backdrop'
      additionalProperties: false
      type: object
      required:
      - receiver
      - extent
      - sectors
      - backdrop
      title: Coverage
      description: Points are km east and north of the backdrop's centre.
    DwellSummary:
      properties:
        id:
          type: string
          title: Id
          description: For a live fix, its id in the fix log.
        at_s:
          type: number
          title: At S
          description: When it arrived; Unix time.
        time_s:
          type: number
          title: Time S
          description: Its own time, else its arrival.
        dwell_id:
          anyOf:
          - type: string
          - type: 'null'
          title: Dwell Id
        model_version:
          type: string
          title: Model Version
        carrier_hz:
          anyOf:
          - type: number
          - type: 'null'
          title: Carrier Hz
        fix:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
          title: Fix
          description: '`registration` without its cells.'
        site:
          anyOf:
          - type: string
          - type: 'null'
          title: Site
          description: The `name` of its radar, if it was registered.
        sector:
          anyOf:
          - type: string
          - type: 'null'
          title: Sector
        is_trial:
          type: boolean
          title: Is Trial
          default: false
        work_ms:
          anyOf:
          - type: number
          - type: 'null'
          title: Work Ms
          description: The sum of its stages; not in the log.
        warnings:
          items:
            type: string
          type: array
          title: Warnings
          description: They are not in the log either.
          default: []
        time:
          type: string
          title: Time
          description: '`time_s` in ISO 8601.'
          readOnly: true
      type: object
      required:
      - id
      - at_s
      - time_s
      - dwell_id
      - model_version
      - time
      title: DwellSummary
    DwellView:
      properties:
        note:
          $ref: '#/components/schemas/DwellSummary'
        classes:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
          title: Classes
        labels:
          anyOf:
          - items:
              items:
                type: integer
              type: array
            type: array
          - type: 'null'
          title: Labels
        mode:
          anyOf:
          - items:
              items:
                type: integer
              type: array
            type: array
          - type: 'null'
          title: Mode
          description: An index into the fix's `modes`.
        ground:
          anyOf:
          - $ref: '#/components/schemas/Ground'
          - type: 'null'
          description: Null for a dwell without geometry.
        heights:
          items:
            $ref: '#/components/schemas/HeightCurve'
          type: array
          title: Heights
      additionalProperties: false
      type: object
      required:
      - note
      - ground
      - heights
      title: DwellView
      description: Once its cells are no longer kept, it has no `labels`, and its meshes are only outlines.
    Error:
      properties:
        error:
          type: string
          title: Error
      type: object
      required:
      - error
      title: Error
    FixList:
      properties:
        fixes:
          items:
            $ref: '#/components/schemas/DwellSummary'
          type: array
          title: Fixes
          description: Newest first.
        has_older:
          type: boolean
          title: Has Older
          description: If so, the last `time_s` is the next page's `until_s`.
      type: object
      required:
      - fixes
      - has_older
      title: FixList
    FixPage:
      properties:
        fixes:
          items:
            $ref: '#/components/schemas/FixRow'
          type: array
          title: Fixes
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
          description: Send it as `next` for more rows; null at the end.
        warnings:
          items:
            type: string
          type: array
          title: Warnings
      type: object
      required:
      - fixes
      - next
      - warnings
      title: FixPage
    FixRow:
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
        modes:
          items:
            $ref: '#/components/schemas/ModeFields'
          type: array
          title: Modes
          description: 'With a radar''s own geometry: those found, strongest first.'
        mode:
          items:
            items:
              type: integer
            type: array
          type: array
          title: Mode
          description: '[range][azimuth]: The strongest mode, as an index into `modes`; 255 for no clutter.'
        id:
          type: string
          title: Id
        dwell_id:
          anyOf:
          - type: string
          - type: 'null'
          title: Dwell Id
        time:
          type: string
          title: Time
          description: The dwell's own, else its arrival; in UTC.
        arrival:
          type: string
          title: Arrival
        radar:
          anyOf:
          - type: string
          - type: 'null'
          title: Radar
        sector:
          type: string
          title: Sector
          description: "Its extent, rounded to 50 km and 1\xB0."
        carrier_hz:
          anyOf:
          - type: number
          - type: 'null'
          title: Carrier Hz
        model_version:
          type: string
          title: Model Version
        range_km:
          anyOf:
          - items:
              type: number
            type: array
          - type: 'null'
          title: Range Km
          description: The nearest and the farthest.
        azimuth_deg:
          anyOf:
          - items:
              type: number
            type: array
          - type: 'null'
          title: Azimuth Deg
          description: The lowest and the highest.
      type: object
      required:
      - status
      - reason
      - id
      - dwell_id
      - time
      - arrival
      - radar
      - sector
      - carrier_hz
      - model_version
      title: FixRow
      description: One registered dwell. The fix has no per-cell fields.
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
        modes:
          anyOf:
          - items:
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
            type: array
          - type: 'null'
          title: Modes
          description: '`corrected`, by each mode.'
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
      description: Points are km east and north of the backdrop's centre.
    HeightCurve:
      properties:
        mode:
          type: string
          title: Mode
        range_km:
          items:
            type: number
          type: array
          title: Range Km
        height_km:
          items:
            type: number
          type: array
          title: Height Km
        sigma_km:
          items:
            type: number
          type: array
          title: Sigma Km
      type: object
      required:
      - mode
      - range_km
      - height_km
      - sigma_km
      title: HeightCurve
      description: One mode's virtual height along the middle beam, wherever a ray goes.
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
    Located:
      properties:
        range_km:
          items:
            anyOf:
            - type: number
            - type: 'null'
          type: array
          title: Range Km
          description: Group range.
        azimuth_deg:
          items:
            anyOf:
            - type: number
            - type: 'null'
          type: array
          title: Azimuth Deg
          description: Steer angle from boresight.
        lat:
          items:
            anyOf:
            - type: number
            - type: 'null'
          type: array
          title: Lat
          description: WGS84.
        lon:
          items:
            anyOf:
            - type: number
            - type: 'null'
          type: array
          title: Lon
          description: WGS84.
        error95_km:
          items:
            anyOf:
            - type: number
            - type: 'null'
          type: array
          title: Error95 Km
          description: The radius that holds the true position 19 times in 20.
        virtual_height_km:
          items:
            anyOf:
            - type: number
            - type: 'null'
          type: array
          title: Virtual Height Km
          description: The height of the equivalent mirror.
        virtual_height_sigma_km:
          items:
            anyOf:
            - type: number
            - type: 'null'
          type: array
          title: Virtual Height Sigma Km
          description: Its standard deviation.
        mode:
          items:
            anyOf:
            - type: string
            - type: 'null'
          type: array
          title: Mode
          description: The path that the answer is for.
        radar:
          type: string
          title: Radar
          description: Its name or id.
        carrier_hz:
          type: number
          title: Carrier Hz
          description: As asked.
        time:
          type: string
          title: Time
          description: The time that the answer is for.
        age_s:
          anyOf:
          - type: number
          - type: 'null'
          title: Age S
          description: From `time` to the nearest fix; null if there is none.
        warnings:
          items:
            type: string
          type: array
          title: Warnings
          description: Why some dwells may be missing, or that all are simulated.
      type: object
      required:
      - range_km
      - azimuth_deg
      - lat
      - lon
      - error95_km
      - virtual_height_km
      - virtual_height_sigma_km
      - mode
      - radar
      - carrier_hz
      - time
      - age_s
      - warnings
      title: Located
      description: Points in both kinds of coordinates.
    ModeAtPoint:
      properties:
        mode:
          type: string
          title: Mode
        is_seen:
          type: boolean
          title: Is Seen
          description: Whether any sector's latest fix has this mode.
        range_km:
          type: number
          title: Range Km
        azimuth_deg:
          type: number
          title: Azimuth Deg
        error95_km:
          type: number
          title: Error95 Km
      type: object
      required:
      - mode
      - is_seen
      - range_km
      - azimuth_deg
      - error95_km
      title: ModeAtPoint
    ModeFields:
      properties:
        name:
          type: string
          title: Name
          description: '`E`, `F`, `F-high`, `EF` (out by E, back by F), `FE` or `2F`.'
        status:
          type: string
          enum:
          - ok
          - partial
          - refused
          title: Status
          description: Of this mode's own fix.
        share:
          type: number
          title: Share
          description: Its share of the echo, as a mean over the usable cells.
        virtual_height_km:
          type: number
          title: Virtual Height Km
          description: Of one hop; of the F leg in a mixed path.
        virtual_height_sigma_km:
          type: number
          title: Virtual Height Sigma Km
          description: Its standard deviation.
        lat:
          items:
            items:
              anyOf:
              - type: number
              - type: 'null'
            type: array
          type: array
          title: Lat
          description: '[range][azimuth]: The latitude of this mode''s echo.'
        lon:
          items:
            items:
              anyOf:
              - type: number
              - type: 'null'
            type: array
          type: array
          title: Lon
          description: '[range][azimuth]: The longitude of this mode''s echo.'
        error95_km:
          items:
            items:
              anyOf:
              - type: number
              - type: 'null'
            type: array
          type: array
          title: Error95 Km
          description: '[range][azimuth]: The radius that holds this mode''s echo 19 times in 20.'
      type: object
      required:
      - name
      - status
      - share
      - virtual_height_km
      - virtual_height_sigma_km
      title: ModeFields
      description: One way by which the echo came. Its cells are null where it does not reach.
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
    PointView:
      properties:
        carrier_hz:
          type: number
          title: Carrier Hz
          description: That of the chosen sector, or else of the nearest.
        modes:
          items:
            $ref: '#/components/schemas/ModeAtPoint'
          type: array
          title: Modes
          description: Those that reach the point, seen ones first.
      type: object
      required:
      - carrier_hz
      - modes
      title: PointView
    RadarList:
      properties:
        radars:
          items:
            $ref: '#/components/schemas/RadarState'
          type: array
          title: Radars
        warnings:
          items:
            type: string
          type: array
          title: Warnings
      type: object
      required:
      - radars
      - warnings
      title: RadarList
    RadarState:
      properties:
        boresight_error_deg:
          type: number
          title: Boresight Error Deg
          description: Subtract it from `boresight_deg`.
        boresight_interval_deg:
          items:
            type: number
          type: array
          title: Boresight Interval Deg
          description: Low and high.
        delay_error_km:
          type: number
          title: Delay Error Km
          description: Subtract it from `range_km`.
        delay_interval_km:
          items:
            type: number
          type: array
          title: Delay Interval Km
          description: Low and high.
        calibration_fixes:
          type: integer
          title: Calibration Fixes
          description: How many fixes they rest on.
        id:
          type: string
          title: Id
          description: Its profile's name, or else opaque.
        names:
          items:
            type: string
          type: array
          title: Names
          description: Of the profiles that its dwells were read with.
        is_simulated:
          type: boolean
          title: Is Simulated
          description: Whether its dwells are those of `simulate --post`.
        site_lat:
          anyOf:
          - type: number
          - type: 'null'
          title: Site Lat
        site_lon:
          anyOf:
          - type: number
          - type: 'null'
          title: Site Lon
        boresight_deg:
          anyOf:
          - type: number
          - type: 'null'
          title: Boresight Deg
        first_time:
          type: string
          title: First Time
        last_time:
          type: string
          title: Last Time
        sectors:
          items:
            $ref: '#/components/schemas/SectorState'
          type: array
          title: Sectors
      type: object
      required:
      - boresight_error_deg
      - boresight_interval_deg
      - delay_error_km
      - delay_interval_km
      - calibration_fixes
      - id
      - names
      - is_simulated
      - site_lat
      - site_lon
      - boresight_deg
      - first_time
      - last_time
      - sectors
      title: RadarState
      description: One site and boresight. Each error is what the radar states less what is true.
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
        modes:
          items:
            $ref: '#/components/schemas/ModeFields'
          type: array
          title: Modes
          description: 'With a radar''s own geometry: those found, strongest first.'
        mode:
          items:
            items:
              type: integer
            type: array
          type: array
          title: Mode
          description: '[range][azimuth]: The strongest mode, as an index into `modes`; 255 for no clutter.'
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
    SectorCoverage:
      properties:
        name:
          type: string
          title: Name
        carrier_hz:
          type: number
          title: Carrier Hz
          description: That of its latest dwell.
        mesh:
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
          title: Mesh
          description: '[range][azimuth], from edge to edge.'
        error95_km:
          anyOf:
          - type: number
          - type: 'null'
          title: Error95 Km
          description: The median over the sector.
        heights:
          items:
            $ref: '#/components/schemas/HeightCurve'
          type: array
          title: Heights
      type: object
      required:
      - name
      - carrier_hz
      - mesh
      - error95_km
      - heights
      title: SectorCoverage
    SectorLock:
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
          description: As `state` in `/v1/radars`.
        is_visited:
          type: boolean
          title: Is Visited
          description: False if the radar has lately looked only elsewhere.
        is_coastless:
          type: boolean
          title: Is Coastless
          description: It is `unlocked`, and the chart has no coast in it.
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
      - is_visited
      - is_coastless
      - last_ok_at_s
      - latest
      title: SectorLock
    SectorState:
      properties:
        sector:
          type: string
          title: Sector
        state:
          type: string
          enum:
          - locked
          - holding
          - stale
          - unlocked
          title: State
          description: '`locked`: the latest fix is ok. `holding`: it is not, but a recent one was. `stale`:
            the last ok fix is too old. `unlocked`: there has been none.'
        age_s:
          anyOf:
          - type: number
          - type: 'null'
          title: Age S
          description: Of `latest_fix`.
        latest:
          anyOf:
          - $ref: '#/components/schemas/FixRow'
          - type: 'null'
          description: Its latest dwell.
        latest_fix:
          anyOf:
          - $ref: '#/components/schemas/FixRow'
          - type: 'null'
          description: Its latest that was not refused.
      type: object
      required:
      - sector
      - state
      - age_s
      - latest
      - latest_fix
      title: SectorState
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
          description: Its `id` in `/v1/radars`.
        title:
          type: string
          title: Title
        is_simulated:
          type: boolean
          title: Is Simulated
        lock:
          anyOf:
          - type: string
            enum:
            - locked
            - holding
            - stale
            - unlocked
          - type: string
            enum:
            - coastal
            - partial
            - silent
          title: Lock
          description: 'That of its visited sectors. `partial`: only some have a recent ok fix. `coastal`:
            all are locked but the coastless ones. `silent`: its dwells have stopped.'
        first_time_s:
          type: number
          title: First Time S
          description: Of its earliest dwell in the log.
        heard_at_s:
          type: number
          title: Heard At S
          description: When its last dwell arrived.
        last_ok_at_s:
          anyOf:
          - type: number
          - type: 'null'
          title: Last Ok At S
        latest:
          $ref: '#/components/schemas/DwellSummary'
        sectors:
          items:
            $ref: '#/components/schemas/SectorLock'
          type: array
          title: Sectors
          description: From left to right.
      type: object
      required:
      - name
      - title
      - is_simulated
      - lock
      - first_time_s
      - heard_at_s
      - last_ok_at_s
      - latest
      - sectors
      title: SiteState
    SoundingsTaken:
      properties:
        accepted:
          type: integer
          title: Accepted
        skipped:
          type: integer
          title: Skipped
          description: Rows of a GIRO export that lack values or confidence.
      type: object
      required:
      - accepted
      - skipped
      title: SoundingsTaken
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
        id:
          type: string
          title: Id
        at_s:
          type: number
          title: At S
        time_s:
          type: number
          title: Time S
        sector:
          type: string
          title: Sector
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
        heights_km:
          additionalProperties:
            prefixItems:
            - type: number
            - anyOf:
              - type: number
              - type: 'null'
            type: array
            maxItems: 2
            minItems: 2
          type: object
          title: Heights Km
          description: 'By mode: the virtual height and its standard deviation.'
          default: {}
        is_sample:
          type: boolean
          title: Is Sample
          description: Whether others in its time are left out.
          default: false
      type: object
      required:
      - id
      - at_s
      - time_s
      - sector
      - status
      title: TrendPoint
      description: Pairs are range and cross-range, or east and north for cells with their own positions.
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
    WholeFix:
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
        modes:
          items:
            $ref: '#/components/schemas/ModeFields'
          type: array
          title: Modes
          description: 'With a radar''s own geometry: those found, strongest first.'
        mode:
          items:
            items:
              type: integer
            type: array
          type: array
          title: Mode
          description: '[range][azimuth]: The strongest mode, as an index into `modes`; 255 for no clutter.'
        id:
          type: string
          title: Id
        dwell_id:
          anyOf:
          - type: string
          - type: 'null'
          title: Dwell Id
        time:
          type: string
          title: Time
          description: The dwell's own, else its arrival; in UTC.
        arrival:
          type: string
          title: Arrival
        radar:
          anyOf:
          - type: string
          - type: 'null'
          title: Radar
        sector:
          type: string
          title: Sector
          description: "Its extent, rounded to 50 km and 1\xB0."
        carrier_hz:
          anyOf:
          - type: number
          - type: 'null'
          title: Carrier Hz
        model_version:
          type: string
          title: Model Version
        range_km:
          anyOf:
          - items:
              type: number
            type: array
          - type: 'null'
          title: Range Km
          description: The nearest and the farthest.
        azimuth_deg:
          anyOf:
          - items:
              type: number
            type: array
          - type: 'null'
          title: Azimuth Deg
          description: The lowest and the highest.
        geometry:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
          title: Geometry
          description: The dwell's, with the ends of each axis.
        solutions:
          items:
            additionalProperties: true
            type: object
          type: array
          title: Solutions
          description: Each mode's heights and pushes, as stored.
      type: object
      required:
      - status
      - reason
      - id
      - dwell_id
      - time
      - arrival
      - radar
      - sector
      - carrier_hz
      - model_version
      - geometry
      - solutions
      title: WholeFix
  securitySchemes:
    apiKey:
      type: http
      scheme: bearer
      description: COASTLOCK_API_KEY, where it is set. The admin key is accepted too.
    adminKey:
      type: http
      scheme: bearer
      description: COASTLOCK_ADMIN_KEY, or the file `admin.key` in the data folder.
