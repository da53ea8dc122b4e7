openapi: 3.1.0
info:
  title: Coastlock
  summary: Coordinate registration for sky-wave radar, from sea and land clutter.
  version: 0.1.0
paths:
  /v1/classify:
    post:
      tags:
      - Dwells
      summary: Classify
      description: 'Label each cell. `Accept: application/x-npz` adds probabilities and weights by cell.'
      operationId: classify
      requestBody:
        description: One dwell as .npz, MATLAB, NetCDF or JSON, told apart by its first bytes.
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
        required: true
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
      security:
      - apiKey: []
  /v1/register:
    post:
      tags:
      - Dwells
      summary: Register
      description: Label each cell and match the map to the coastline. A refused fix is still a 200.
      operationId: register
      requestBody:
        description: One dwell as .npz, MATLAB, NetCDF or JSON, told apart by its first bytes.
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
        required: true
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
  /v1/scans:
    post:
      tags:
      - Scans
      summary: Submit Scan
      description: Queue dwells; 202 means that they are on disk. Those with geometry are also registered.
      operationId: submit_scan
      parameters:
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
        description: One dwell file, or several as the parts of a form, under any field names.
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
          description: '[range][azimuth]: an index into `classes`, or 255 for no usable clutter.'
        confidence:
          items:
            items:
              type: number
            type: array
          type: array
          title: Confidence
          description: The probability of each cell's label.
        domain_weights:
          additionalProperties:
            type: number
          type: object
          title: Domain Weights
          description: The mean weight of each domain.
        warnings:
          items:
            type: string
          type: array
          title: Warnings
        ignored_variables:
          items:
            type: string
          type: array
          title: Ignored Variables
      type: object
      required:
      - model_version
      - classes
      - labels
      - confidence
      - domain_weights
      - warnings
      - ignored_variables
      title: Classification
    CombinedFix:
      properties:
        status:
          type: string
          enum:
          - ok
          - partial
          - refused
          title: Status
        reason:
          type: string
          title: Reason
        constrained_bearing_deg:
          anyOf:
          - type: number
          - type: 'null'
          title: Constrained Bearing Deg
          description: The one direction that a `partial` fix settles, from true north.
        range_offset_km:
          anyOf:
          - type: number
          - type: 'null'
          title: Range Offset Km
          description: Away from the radar is positive.
        cross_range_offset_km:
          anyOf:
          - type: number
          - type: 'null'
          title: Cross Range Offset Km
          description: Clockwise is positive.
        east_offset_km:
          anyOf:
          - type: number
          - type: 'null'
          title: East Offset Km
        north_offset_km:
          anyOf:
          - type: number
          - type: 'null'
          title: North Offset Km
        covariance_km2:
          anyOf:
          - items:
              items:
                type: number
              type: array
            type: array
          - type: 'null'
          title: Covariance Km2
          description: Of range and cross-range; of east and north if `lat` and `lon` came in.
        virtual_height_km:
          anyOf:
          - type: number
          - type: 'null'
          title: Virtual Height Km
        lat:
          anyOf:
          - items:
              items:
                anyOf:
                - type: number
                - type: 'null'
              type: array
            type: array
          - type: 'null'
          title: Lat
          description: '[range][azimuth], corrected.'
        lon:
          anyOf:
          - items:
              items:
                anyOf:
                - type: number
                - type: 'null'
              type: array
            type: array
          - type: 'null'
          title: Lon
        error95_km:
          anyOf:
          - items:
              items:
                anyOf:
                - type: number
                - type: 'null'
              type: array
            type: array
          - type: 'null'
          title: Error95 Km
          description: Each cell's 95 % error radius.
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
      additionalProperties: false
      type: object
      required:
      - status
      - reason
      - dwells
      - left_out
      title: CombinedFix
      description: The fixes of one sector as one. It has no per-cell fields.
    DwellResult:
      properties:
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
          description: '[range][azimuth]: an index into `classes`, or 255 for no usable clutter.'
        confidence:
          items:
            items:
              type: number
            type: array
          type: array
          title: Confidence
          description: The probability of each cell's label.
        domain_weights:
          additionalProperties:
            type: number
          type: object
          title: Domain Weights
          description: The mean weight of each domain.
        warnings:
          items:
            type: string
          type: array
          title: Warnings
        ignored_variables:
          items:
            type: string
          type: array
          title: Ignored Variables
        registration:
          anyOf:
          - $ref: '#/components/schemas/Registration'
          - type: 'null'
      type: object
      required:
      - model_version
      - classes
      - labels
      - confidence
      - domain_weights
      - warnings
      - ignored_variables
      title: DwellResult
    Error:
      properties:
        error:
          type: string
          title: Error
      type: object
      required:
      - error
      title: Error
    JsonValue: {}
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
      type: object
      required:
      - waiting_dwells
      - running_dwells
      - oldest_age_s
      - held_bytes
      - limit_bytes
      - workers
      title: Load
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
      - changes
      title: Overview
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
          description: '[range][azimuth]: an index into `classes`, or 255 for no usable clutter.'
        confidence:
          items:
            items:
              type: number
            type: array
          type: array
          title: Confidence
          description: The probability of each cell's label.
        domain_weights:
          additionalProperties:
            type: number
          type: object
          title: Domain Weights
          description: The mean weight of each domain.
        warnings:
          items:
            type: string
          type: array
          title: Warnings
        ignored_variables:
          items:
            type: string
          type: array
          title: Ignored Variables
        registration:
          $ref: '#/components/schemas/Registration'
      type: object
      required:
      - model_version
      - classes
      - labels
      - confidence
      - domain_weights
      - warnings
      - ignored_variables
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
        reason:
          type: string
          title: Reason
        constrained_bearing_deg:
          anyOf:
          - type: number
          - type: 'null'
          title: Constrained Bearing Deg
          description: The one direction that a `partial` fix settles, from true north.
        range_offset_km:
          anyOf:
          - type: number
          - type: 'null'
          title: Range Offset Km
          description: Away from the radar is positive.
        cross_range_offset_km:
          anyOf:
          - type: number
          - type: 'null'
          title: Cross Range Offset Km
          description: Clockwise is positive.
        east_offset_km:
          anyOf:
          - type: number
          - type: 'null'
          title: East Offset Km
        north_offset_km:
          anyOf:
          - type: number
          - type: 'null'
          title: North Offset Km
        covariance_km2:
          anyOf:
          - items:
              items:
                type: number
              type: array
            type: array
          - type: 'null'
          title: Covariance Km2
          description: Of range and cross-range; of east and north if `lat` and `lon` came in.
        virtual_height_km:
          anyOf:
          - type: number
          - type: 'null'
          title: Virtual Height Km
        lat:
          anyOf:
          - items:
              items:
                anyOf:
                - type: number
                - type: 'null'
              type: array
            type: array
          - type: 'null'
          title: Lat
          description: '[range][azimuth], corrected.'
        lon:
          anyOf:
          - items:
              items:
                anyOf:
                - type: number
                - type: 'null'
              type: array
            type: array
          - type: 'null'
          title: Lon
        error95_km:
          anyOf:
          - items:
              items:
                anyOf:
                - type: number
                - type: 'null'
              type: array
            type: array
          - type: 'null'
          title: Error95 Km
          description: Each cell's 95 % error radius.
      additionalProperties: false
      type: object
      required:
      - status
      - reason
      title: Registration
      description: True = nominal + offset, on the ground at the matched coast. A refusal has no numbers.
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
          description: The uploads' file names, in order.
        results:
          items:
            anyOf:
            - $ref: '#/components/schemas/DwellResult'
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
          description: The uploads' file names, in order.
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
      - summaries
      title: ScanSummary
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
