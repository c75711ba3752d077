openapi: 3.1.0
info:
  title: stockaded
  version: 0.1.0
  description: >-
    Runs untrusted code in sandboxes. Times are in milliseconds, and text lengths in UTF-16 units.
    A body may have 6 MiB, 64 levels and 100,000 values; an empty one counts as {}. Besides the
    statuses listed, any route may give 400 (malformed or late), 413, 415, 429 or 503 (busy,
    draining, or a secret is not set), and a route that needs the secret gives 401 without it.
servers:
  - url: http://127.0.0.1:8080
security:
  - secret: []

paths:
  /health:
    get:
      summary: Whether the service answers
      security: []
      responses:
        "200":
          description: Always
          content:
            application/json:
              schema: {type: object, required: [status], properties: {status: {const: ok}}}
        default: {$ref: "#/components/responses/Error"}
  /ready:
    get:
      summary: Whether it can do work
      security: []
      responses:
        "200": {$ref: "#/components/responses/Readiness"}
        "503": {$ref: "#/components/responses/Readiness"}
        default: {$ref: "#/components/responses/Error"}
  /capabilities:
    get:
      summary: What it offers and enforces
      responses:
        "200":
          description: uidIsolation and egressLocked are true only where they are enforced
          content:
            application/json:
              schema:
                type: object
                required: [version, streaming, cancel, cwdWhitelist, uidIsolation, egressLocked,
                           pathMapping, modes]
                properties:
                  version: {const: execution/v1.1}
                  modes: {type: object, additionalProperties: {type: boolean}}
                additionalProperties: {type: boolean}
        default: {$ref: "#/components/responses/Error"}
  /kernel/status:
    get:
      summary: Pools, counters and reasons for being degraded
      responses:
        "200":
          description: The state
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Error"}

  /exec:
    post:
      summary: Run a command
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Command"}}}
      responses:
        "200":
          description: The result, even of a command that fails; with stream, the running job
          headers:
            Stockade-Result:
              description: With a result, the sandbox's verdict and measurements
              schema: {type: string}
              example: verdict=ok, cpu_time_us=480, wall_time_us=520, memory_bytes=262144
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/ExecResult"
                  - $ref: "#/components/schemas/Job"
        "400": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Error"}
        "500": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /exec/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      summary: A job's state, for 60 s after it ends
      responses:
        "200":
          description: The job
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /exec/{id}/stream:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      summary: A job's output so far, then as it comes
      responses:
        "200":
          description: >-
            Events named output, with {stream, data}, and last one named done, with
            {exitCode, signal, timedOut}
          content: {text/event-stream: {schema: {type: string}}}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /exec/{id}/cancel:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      summary: Kill a job
      responses:
        "200": {$ref: "#/components/responses/Ok"}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}

  /kernel/acquire:
    post:
      summary: Lease an interpreter with a signed grant
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [lang, grant]
              properties:
                lang: {$ref: "#/components/schemas/Language"}
                grant: {$ref: "#/components/schemas/Grant"}
      responses:
        "200":
          description: The lease
          content: {application/json: {schema: {$ref: "#/components/schemas/WithLease"}}}
        "401": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /kernel/execute:
    post:
      summary: Run code in a lease's interpreter
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/WithLease"}]
              required: [code]
              properties:
                code: {type: string}
                timeoutMs: {type: number, minimum: 0, default: 300000}
                exec: {$ref: "#/components/schemas/ExecMode"}
                space: {type: string, pattern: "^[a-z0-9-]{1,32}$"}
                taskId: {type: string}
                tenantId: {type: string}
      responses:
        "200": {$ref: "#/components/responses/KernelResult"}
        "400": {$ref: "#/components/responses/Error"}
        "403": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /kernel/reset:
    post:
      summary: Clear the interpreter's state
      security: []
      requestBody: {$ref: "#/components/requestBodies/Lease"}
      responses:
        "200": {$ref: "#/components/responses/Ok"}
        default: {$ref: "#/components/responses/Error"}
  /kernel/snapshot:
    post:
      summary: List the interpreter's variables and functions
      security: []
      requestBody: {$ref: "#/components/requestBodies/Lease"}
      responses:
        "200":
          description: The snapshot
          content: {application/json: {schema: {$ref: "#/components/schemas/Snapshot"}}}
        default: {$ref: "#/components/responses/Error"}
  /kernel/cancel:
    post:
      summary: Kill the interpreter and dispose of the lease
      security: []
      requestBody: {$ref: "#/components/requestBodies/Lease"}
      responses:
        "200":
          description: Every process is dead
          content:
            application/json:
              schema:
                type: object
                required: [ok, state]
                properties: {ok: {const: true}, state: {const: disposed}}
        default: {$ref: "#/components/responses/Error"}
  /kernel/release:
    post:
      summary: Give the lease back; this may be repeated
      security: []
      requestBody: {$ref: "#/components/requestBodies/Lease"}
      responses:
        "200": {$ref: "#/components/responses/Ok"}
        default: {$ref: "#/components/responses/Error"}

  /sessions:
    post:
      summary: Open a session, which holds a lease
      parameters:
        - {name: x-sandbox-kernel-lang, in: header, required: true,
           schema: {$ref: "#/components/schemas/Language"}}
        - {name: x-sandbox-grant, in: header, required: true, schema: {type: string},
           description: The grant's JSON in base64url}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                leaseMs: {type: integer, minimum: 5000, maximum: 86400000, default: 600000}
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/SessionError"}
  /sessions/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      summary: A session's state
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/SessionError"}
  /sessions/{id}/execute:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      summary: Run code in a session
      parameters:
        - {name: x-sandbox-grant, in: header, schema: {type: string},
           description: Must be valid and name the session's task and tenant}
        - {name: x-sandbox-kernel-exec, in: header, schema: {$ref: "#/components/schemas/ExecMode"}}
        - {name: x-sandbox-kernel-space, in: header,
           schema: {type: string, minLength: 1, maxLength: 128}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [cmd]
              additionalProperties: false
              properties:
                cmd: {type: [string, array], minLength: 1, minItems: 1, maxItems: 1,
                      items: {type: string, minLength: 1}}
                timeoutMs: {type: number, exclusiveMinimum: 0, default: 30000}
                cwd: {description: Unused}
                env: {description: Unused}
                maxStdoutBytes: {description: Unused}
                maxStderrBytes: {description: Unused}
      responses:
        "200":
          description: The result
          content:
            application/json:
              schema:
                type: object
                required: [sessionId, stdout, stderr, exitCode, timedOut]
                additionalProperties: false
                properties:
                  sessionId: {type: string}
                  stdout: {type: string}
                  stderr: {type: string}
                  exitCode: {enum: [0, 1]}
                  timedOut: {const: false}
                  value: {}
                  truncated: {$ref: "#/components/schemas/Truncated"}
        default: {$ref: "#/components/responses/SessionError"}
  /sessions/{id}/snapshot:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      summary: List a session's variables and functions
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: {tag: {type: string, minLength: 1, maxLength: 128}}
      responses:
        "200":
          description: The snapshot
          content:
            application/json:
              schema:
                type: object
                required: [sessionId, snapshotId, createdAt, state]
                additionalProperties: false
                properties:
                  sessionId: {type: string}
                  snapshotId: {type: string, format: uuid}
                  tag: {type: string}
                  createdAt: {type: integer}
                  state: {$ref: "#/components/schemas/Snapshot"}
        default: {$ref: "#/components/responses/SessionError"}
  /sessions/{id}/reset:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      summary: Clear a session's state
      responses:
        "200": {$ref: "#/components/responses/Ok"}
        default: {$ref: "#/components/responses/SessionError"}
  /sessions/{id}/release:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      summary: End a session; this may be repeated
      responses:
        "200": {$ref: "#/components/responses/Ok"}
        default: {$ref: "#/components/responses/SessionError"}

  /kernel/compiled:
    post:
      summary: Compile a C program through the cache, and run it
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Source"}]
              properties:
                timeoutMs: {type: number, minimum: 0, description: For the compiler only}
                buildOnly: {type: boolean, default: false}
      responses:
        "200": {$ref: "#/components/responses/KernelResult"}
        "503": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /kernel/memory-bridge:
    post:
      summary: Relay a read to the memory store
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [op]
              properties:
                op: {enum: [query, retrieve, get]}
                sql: {type: string}
                anchors: {type: array, items: {type: string}}
                kinds: {type: array, items: {type: string}}
                id: {type: string}
                grant: {$ref: "#/components/schemas/Grant"}
      responses:
        "502": {$ref: "#/components/responses/Error"}
        default:
          description: The upstream's status and body, or an error of the service's own
          content: {application/json: {schema: {}}}

  /kernel/debug/attach:
    post:
      summary: Compile a C program and load it into gdb
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Source"}}}
      responses:
        "200":
          description: The program has not started yet
          content: {application/json: {schema: {$ref: "#/components/schemas/InDebugSession"}}}
        "500": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /kernel/debug/breakpoint:
    post:
      summary: Set a breakpoint
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/InDebugSession"}]
              required: [line]
              properties: {line: {type: integer, minimum: 1}, condition: {type: string}}
      responses:
        "200":
          description: The breakpoint
          content:
            application/json:
              schema:
                oneOf:
                  - type: object
                    required: [id, line]
                    properties: {id: {type: string}, line: {type: integer}, condition: {type: string}}
                  - $ref: "#/components/schemas/DebugFailure"
        default: {$ref: "#/components/responses/Error"}
  /kernel/debug/continue:
    post:
      summary: Start or resume the program, until it stops
      requestBody: {$ref: "#/components/requestBodies/DebugSession"}
      responses:
        "200": {$ref: "#/components/responses/Stop"}
        default: {$ref: "#/components/responses/Error"}
  /kernel/debug/step:
    post:
      summary: Take one step
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/InDebugSession"}]
              properties: {direction: {enum: [into, over, out], default: into}}
      responses:
        "200": {$ref: "#/components/responses/Stop"}
        default: {$ref: "#/components/responses/Error"}
  /kernel/debug/stack:
    post:
      summary: The innermost 1,000 frames
      requestBody: {$ref: "#/components/requestBodies/DebugSession"}
      responses:
        "200":
          description: Empty if the program is not running
          content:
            application/json:
              schema:
                oneOf:
                  - {type: array, items: {$ref: "#/components/schemas/Frame"}}
                  - $ref: "#/components/schemas/DebugFailure"
        default: {$ref: "#/components/responses/Error"}
  /kernel/debug/variables:
    post:
      summary: A frame's arguments and locals
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/InFrame"}}}
      responses:
        "200":
          description: The variables
          content:
            application/json:
              schema:
                oneOf:
                  - {type: array, items: {$ref: "#/components/schemas/Variable"}}
                  - $ref: "#/components/schemas/DebugFailure"
        default: {$ref: "#/components/responses/Error"}
  /kernel/debug/evaluate:
    post:
      summary: Evaluate a C expression
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/InFrame"}]
              required: [expr]
              properties: {expr: {type: string, minLength: 1}}
      responses:
        "200":
          description: gdb's text, or two quote characters if gdb rejects the expression
          content:
            application/json:
              schema:
                oneOf:
                  - {type: object, required: [value], properties: {value: {type: string}}}
                  - $ref: "#/components/schemas/DebugFailure"
        default: {$ref: "#/components/responses/Error"}
  /kernel/debug/snapshot:
    post:
      summary: The stack, and the variables of frame 0
      requestBody: {$ref: "#/components/requestBodies/DebugSession"}
      responses:
        "200":
          description: Both lists
          content:
            application/json:
              schema:
                oneOf:
                  - type: object
                    required: [frames, variables]
                    properties:
                      frames: {type: array, items: {$ref: "#/components/schemas/Frame"}}
                      variables: {type: array, items: {$ref: "#/components/schemas/Variable"}}
                  - $ref: "#/components/schemas/DebugFailure"
        default: {$ref: "#/components/responses/Error"}
  /kernel/debug/detach:
    post:
      summary: Kill gdb and the program
      requestBody: {$ref: "#/components/requestBodies/DebugSession"}
      responses:
        "200": {$ref: "#/components/responses/Ok"}
        default: {$ref: "#/components/responses/Error"}
  /kernel/debug/sessions:
    get:
      summary: The open debug sessions
      responses:
        "200":
          description: The list
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [id, lastUsedAt, language]
                  properties: {id: {type: string}, lastUsedAt: {type: integer}, language: {const: c}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    secret: {type: http, scheme: bearer, description: SANDBOX_SHARED_SECRET}
  parameters:
    Id: {name: id, in: path, required: true, schema: {type: string, format: uuid}}
  requestBodies:
    Lease:
      required: true
      content: {application/json: {schema: {$ref: "#/components/schemas/WithLease"}}}
    DebugSession:
      required: true
      content: {application/json: {schema: {$ref: "#/components/schemas/InDebugSession"}}}

  responses:
    Ok:
      description: Done
      content:
        application/json:
          schema: {type: object, required: [ok], properties: {ok: {const: true}}}
    Error:
      description: Refused or failed
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {type: string}}}
    SessionError:
      description: Refused or failed. The error is plain text if the request was never read whole.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: [object, string]
                required: [code, message]
                properties:
                  code:
                    enum: [INVALID_REQUEST, MODE_NOT_SUPPORTED, SESSION_EXPIRED, NOT_FOUND,
                           BACKEND_UNAVAILABLE, UNAUTHORIZED, SERVER_MISCONFIGURED, INTERNAL_ERROR]
                  message: {type: string}
    Readiness:
      description: 200 if every check passes, else 503
      content:
        application/json:
          schema:
            type: object
            required: [status, checks]
            properties:
              status: {enum: [ready, degraded]}
              checks:
                type: array
                items:
                  type: object
                  required: [name, ok]
                  properties: {name: {type: string}, ok: {type: boolean}}
              unavailable:
                description: The tools that routes lack; present only if there is one
                type: array
                items:
                  type: object
                  required: [tool, reason, routes]
                  properties:
                    tool: {enum: [bash, python3, cc, gdb]}
                    reason: {enum: [not-installed, cannot-run]}
                    routes: {type: string}
    KernelResult:
      description: The result, even of code that fails
      content:
        application/json:
          schema:
            type: object
            required: [ok, durationMs]
            additionalProperties: false
            properties:
              ok: {type: boolean}
              value: {}
              stdout: {type: string}
              stderr: {type: string}
              error:
                type: object
                required: [message]
                properties: {message: {type: string}, code: {type: string}}
              durationMs: {type: integer}
              language: {enum: [python, bash, c]}
              truncated: {$ref: "#/components/schemas/Truncated"}
    Session:
      description: The session; times are since the epoch
      content:
        application/json:
          schema:
            type: object
            required: [sessionId, status, createdAt, expiresAt, leaseMs]
            additionalProperties: false
            properties:
              sessionId: {type: string, format: uuid}
              status: {enum: [active, released, expired]}
              createdAt: {type: integer}
              expiresAt: {type: integer}
              leaseMs: {type: integer}
              snapshotCount: {type: integer}
              lastResult:
                type: object
                required: [exitCode, completedAt]
                additionalProperties: {type: integer}
    Stop:
      description: Where the program stopped
      content:
        application/json:
          schema:
            oneOf:
              - type: object
                required: [reason]
                additionalProperties: false
                properties:
                  reason: {enum: [breakpoint-hit, step, exited]}
                  frame: {$ref: "#/components/schemas/Frame"}
                  breakpointId: {type: string}
                  output: {type: string}
              - $ref: "#/components/schemas/DebugFailure"

  schemas:
    Language: {enum: [python, bash]}
    ExecMode: {enum: [single, program, auto], default: auto}
    Command:
      type: object
      required: [cmd]
      properties:
        cmd:
          description: A string for bash -lc, or an argv
          type: [string, array]
          minLength: 1
          minItems: 1
          items: {type: string}
        cwd: {type: string, minLength: 1, description: The workspaces root or a directory below it}
        env: {type: object, additionalProperties: {type: string}}
        timeoutMs: {type: number, exclusiveMinimum: 0, default: 30000}
        timeout: {type: number, exclusiveMinimum: 0, deprecated: true}
        maxStdoutBytes: {type: number, minimum: 1, maximum: 4194304, default: 1048576}
        maxStderrBytes: {type: number, minimum: 1, maximum: 4194304, default: 1048576}
        stream: {type: boolean, default: false}
        mode: {enum: [sync, stream, interactive, persistent]}
        profile: {const: sandbox-untrusted}
    ExecResult:
      type: object
      required: [stdout, stderr, exitCode, signal, timedOut, execId]
      additionalProperties: false
      properties:
        stdout: {type: string}
        stderr: {type: string}
        exitCode: {type: integer}
        signal: {type: [string, "null"]}
        timedOut: {type: boolean}
        execId: {type: string, format: uuid}
        truncated: {$ref: "#/components/schemas/Truncated"}
    Job:
      type: object
      required: [status, execId]
      additionalProperties: false
      properties:
        status: {enum: [running, done]}
        execId: {type: string, format: uuid}
        result: {$ref: "#/components/schemas/ExecResult"}
    Truncated:
      type: object
      required: [field, originalLen, keptLen]
      properties:
        field: {enum: [stdout, stderr, value]}
        originalLen: {type: integer}
        keptLen: {type: integer}
    Grant:
      type: object
      required: [grantId, nonce, language, issuedAt, deadlineAt, lease, scope, workspace,
                 capabilities, signature]
      properties:
        grantId: {type: string}
        nonce: {type: string}
        language: {type: string}
        issuedAt: {type: string, format: date-time}
        deadlineAt: {type: string, format: date-time}
        lease:
          type: object
          required: [taskId, leaseId, generation]
          properties:
            taskId: {type: string}
            leaseId: {type: string}
            generation: {type: integer, minimum: 1}
        scope:
          type: object
          required: [tenantId, principalId]
          properties: {tenantId: {type: string}, principalId: {type: string}}
        workspace:
          type: object
          required: [tenantId, workspaceId]
          properties: {tenantId: {type: string}, workspaceId: {type: string}}
        capabilities: {type: array, items: {type: string}}
        signature: {type: string, pattern: "^[0-9a-f]{64}$"}
    WithLease:
      type: object
      required: [lease]
      properties:
        lease:
          type: object
          required: [id, generation]
          properties:
            id: {type: string, format: uuid}
            generation: {type: integer, minimum: 1}
            expiresAt: {type: string, format: date-time}
    Snapshot:
      type: object
      required: [variables, functions, oversized]
      properties:
        variables:
          type: array
          items:
            type: object
            required: [key, value, serializable]
            properties: {key: {type: string}, value: {}, serializable: {const: true}}
        functions:
          type: array
          items:
            type: object
            required: [key, source]
            properties: {key: {type: string}, source: {type: string}}
        oversized: {type: array, items: {type: string}}
    Source:
      type: object
      required: [code]
      properties:
        code: {type: string, minLength: 1}
        cc: {type: string, description: "gcc, clang or tcc; anything else means cc"}
    InDebugSession:
      type: object
      required: [sessionId]
      properties: {sessionId: {type: string, pattern: "^c-debug-"}}
    InFrame:
      allOf: [{$ref: "#/components/schemas/InDebugSession"}]
      properties: {frameId: {type: integer, minimum: 0, default: 0}}
    Frame:
      type: object
      required: [id, name]
      properties:
        id: {type: integer}
        name: {type: string}
        file: {type: string}
        line: {type: integer}
    Variable:
      type: object
      required: [name, value]
      properties: {name: {type: string}, value: {type: string}, type: {type: string}}
    DebugFailure:
      type: object
      required: [ok, error]
      properties: {ok: {const: false}, error: {type: string}}
    Status:
      type: object
      required: [pools, compiled, debug, degraded, reasons]
      properties:
        pools:
          type: array
          items:
            type: object
            required: [lang, inFlight, idle, size, capacity, metrics]
            properties:
              lang: {$ref: "#/components/schemas/Language"}
              metrics:
                type: object
                required: [acquireSuccess, acquireQueueRejected, ttlDisposals, leaseRejections,
                           releaseActive, releaseIdempotent]
                additionalProperties: {type: integer}
            additionalProperties: {type: integer}
        compiled:
          type: object
          required: [cacheHits, coldCompiles, avgCompileMs, totalMs, cacheEntries]
          additionalProperties: {type: integer}
        debug:
          type: object
          required: [sessions, maxSessions]
          additionalProperties: {type: integer}
        degraded: {type: boolean}
        reasons:
          type: array
          items:
            enum: [bridge-token-missing, compiled-concurrency-saturated, pool-exhausted-bash,
                   pool-exhausted-python, shared-secret-missing]
