# sealrun's own rules, under its licence. ERROR is for outside input that reaches a dangerous call, and fails a
# check by default. WARNING is for what is often, but not always, a mistake.
rules:
  - id: python-command-injection
    languages: [python]
    severity: ERROR
    message: Outside input reaches a shell command.
    metadata: {cwe: CWE-78, remedy: "Pass the command as a list of arguments, with no shell."}
    mode: taint
    pattern-sources: &python-input
      - pattern: input(...)
      - patterns:
          - pattern-either:
              - pattern: request.$FIELD
              - pattern: flask.request.$FIELD
              - pattern: self.request.$FIELD
          - metavariable-regex:
              metavariable: $FIELD
              regex: ^(args|form|values|json|get_json|data|get_data|cookies|GET|POST|COOKIES|query_params|path_params)$
    pattern-sanitizers:
      - pattern: shlex.quote(...)
      - pattern: shlex.join(...)
      - pattern: int(...)
    pattern-sinks:
      - patterns:
          - pattern-either: &python-shell
              - pattern: os.system($COMMAND)
              - pattern: os.popen($COMMAND, ...)
              - pattern: subprocess.getoutput($COMMAND)
              - pattern: subprocess.$RUN($COMMAND, ..., shell=True, ...)
          - focus-metavariable: $COMMAND
  - id: python-code-injection
    languages: [python]
    severity: ERROR
    message: Outside input is run as code, or unpickled.
    metadata: {cwe: CWE-95, remedy: "Parse the input with json or ast.literal_eval."}
    mode: taint
    pattern-sources: *python-input
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: eval($CODE, ...)
              - pattern: exec($CODE, ...)
              - pattern: pickle.loads($CODE, ...)
              - pattern: flask.render_template_string($CODE, ...)
          - focus-metavariable: $CODE
  - id: python-sql-injection
    languages: [python]
    severity: ERROR
    message: Outside input is part of an SQL statement.
    metadata: {cwe: CWE-89, remedy: &parameters "Pass values as the statement's parameters."}
    mode: taint
    pattern-sources: *python-input
    pattern-sanitizers:
      - pattern: int(...)
    pattern-sinks:
      - patterns:
          - pattern-inside: $CURSOR.$EXECUTE($SQL, ...)
          - metavariable-regex: {metavariable: $EXECUTE, regex: ^(execute|executemany|executescript|raw)$}
          - metavariable-pattern:
              metavariable: $SQL
              patterns:
                - pattern-not-regex: ^(\w+\.)?(select|insert|update|delete)\(
          - focus-metavariable: $SQL
  - id: python-shell-command
    languages: [python]
    severity: WARNING
    message: A shell runs a command that is put together at run time.
    metadata: {cwe: CWE-78, remedy: "Pass the command as a list of arguments, with no shell."}
    patterns:
      - pattern-either: *python-shell
      - pattern-not: $CALL("...", ...)
  - id: python-eval
    languages: [python]
    severity: WARNING
    message: Text that is made at run time is run as code.
    metadata: {cwe: CWE-95, remedy: "Parse the input with json or ast.literal_eval."}
    patterns:
      - pattern-either: [{pattern: "eval(...)"}, {pattern: "exec(...)"}]
      - pattern-not: $CALL("...", ...)
  - id: python-unsafe-yaml
    languages: [python]
    severity: WARNING
    message: This YAML loader can run code that the document names.
    metadata: {cwe: CWE-502, remedy: Use yaml.safe_load.}
    pattern-either:
      - pattern: yaml.unsafe_load(...)
      - pattern: yaml.load($DOCUMENT)
      - pattern: yaml.load($DOCUMENT, Loader=yaml.Loader)
      - pattern: yaml.load($DOCUMENT, Loader=yaml.UnsafeLoader)
      - pattern: yaml.load($DOCUMENT, yaml.Loader)
  - id: python-tls-unverified
    languages: [python]
    severity: WARNING
    message: &unverified The server's certificate is not checked.
    metadata: {cwe: CWE-295, remedy: &verify "Check certificates, with your own authority's if need be."}
    pattern-either:
      - pattern: requests.$METHOD(..., verify=False, ...)
      - pattern: httpx.$METHOD(..., verify=False, ...)
      - pattern: ssl._create_unverified_context(...)

  - id: node-command-injection
    languages: [javascript, typescript]
    severity: ERROR
    message: Outside input reaches a shell command.
    metadata: {cwe: CWE-78, remedy: "Use execFile or spawn, with a list of arguments."}
    mode: taint
    pattern-sources: &node-input
      - patterns:
          - pattern: $REQUEST.$FIELD
          - metavariable-regex: {metavariable: $REQUEST, regex: ^(req|request|ctx|ctx\.request)$}
          - metavariable-regex: {metavariable: $FIELD, regex: ^(query|body|params|cookies|headers)$}
    pattern-sanitizers: &node-numbers
      - pattern: parseInt(...)
      - pattern: Number(...)
      - pattern: $DATABASE.escape(...)
    pattern-sinks:
      - patterns:
          - pattern-either: &node-shell
              - pattern: child_process.exec($COMMAND, ...)
              - pattern: require("child_process").exec($COMMAND, ...)
              - pattern: require("node:child_process").exec($COMMAND, ...)
              - pattern: exec($COMMAND, ...)
              - pattern: execSync($COMMAND, ...)
              - pattern: $MODULE.execSync($COMMAND, ...)
              - patterns:
                  - pattern: $MODULE.exec($COMMAND, ...)
                  - metavariable-regex: {metavariable: $MODULE, regex: "^(cp|child_?[pP]rocess|shell)$"}
          - focus-metavariable: $COMMAND
  - id: node-code-injection
    languages: [javascript, typescript]
    severity: ERROR
    message: Outside input is run as code.
    metadata: {cwe: CWE-95, remedy: Parse the input with JSON.parse.}
    mode: taint
    pattern-sources: *node-input
    pattern-sanitizers: *node-numbers
    pattern-sinks:
      - pattern: eval(...)
      - pattern: new Function(...)
      - pattern: vm.runInThisContext(...)
  - id: node-sql-injection
    languages: [javascript, typescript]
    severity: ERROR
    message: Outside input is part of an SQL statement.
    metadata: {cwe: CWE-89, remedy: *parameters}
    mode: taint
    pattern-sources: *node-input
    pattern-sanitizers: *node-numbers
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $DATABASE.$QUERY($START + $REST, ...)
              - pattern: $DATABASE.$QUERY(`...${...}...`, ...)
          - pattern: $DATABASE.$QUERY($SQL, ...)
          - metavariable-regex: {metavariable: $QUERY, regex: ^(query|execute|raw|prepare|run|all|get)$}
          - metavariable-regex: {metavariable: $SQL, regex: "(?is)^.\\s*(select|insert|update|delete)\\s"}
          - focus-metavariable: $SQL
  - id: node-eval
    languages: [javascript, typescript]
    severity: WARNING
    message: Text that is made at run time is run as code.
    metadata: {cwe: CWE-95, remedy: Parse the input with JSON.parse.}
    patterns:
      - pattern: eval(...)
      - pattern-not: eval("...")
  - id: node-tls-unverified
    languages: [javascript, typescript]
    severity: WARNING
    message: *unverified
    metadata: {cwe: CWE-295, remedy: *verify}
    pattern-either:
      - pattern: "({rejectUnauthorized: false})"
      - pattern: process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0"

  - id: go-command-injection
    languages: [go]
    severity: ERROR
    message: Outside input reaches a shell command.
    metadata: {cwe: CWE-78, remedy: "Run the program itself, with the input as an argument."}
    mode: taint
    pattern-sources: &go-input
      - pattern: "($REQUEST : *http.Request).URL"
      - pattern: "($REQUEST : *http.Request).FormValue(...)"
      - pattern: "($REQUEST : *http.Request).PostFormValue(...)"
      - pattern: "($REQUEST : *http.Request).PathValue(...)"
      - pattern: "($REQUEST : *http.Request).Header"
    pattern-sanitizers: &go-numbers
      - pattern: strconv.$PARSE(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: exec.Command($SHELL, "-c", $COMMAND, ...)
              - pattern: exec.CommandContext($CONTEXT, $SHELL, "-c", $COMMAND, ...)
          - metavariable-regex: {metavariable: $SHELL, regex: '^"(.*/)?(ba|z|da)?sh"$'}
          - focus-metavariable: $COMMAND
  - id: go-sql-injection
    languages: [go]
    severity: ERROR
    message: Outside input is part of an SQL statement.
    metadata: {cwe: CWE-89, remedy: *parameters}
    mode: taint
    pattern-sources: *go-input
    pattern-sanitizers: *go-numbers
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: "($DATABASE : *sql.$HANDLE).$QUERY($SQL, ...)"
                  - metavariable-regex: {metavariable: $QUERY, regex: ^(Query|QueryRow|Exec|Prepare)$}
              - patterns:
                  - pattern: $DATABASE.$QUERY($CONTEXT, $SQL, ...)
                  - metavariable-regex: {metavariable: $QUERY, regex: ^(Query|QueryRow|Exec|Prepare)Context$}
          - focus-metavariable: $SQL
  - id: go-tls-unverified
    languages: [go]
    severity: WARNING
    message: *unverified
    metadata: {cwe: CWE-295, remedy: *verify}
    pattern: "tls.Config{..., InsecureSkipVerify: true, ...}"

  - id: ruby-command-injection
    languages: [ruby]
    severity: ERROR
    message: Outside input reaches a shell command.
    metadata: {cwe: CWE-78, remedy: Pass the program and each argument apart.}
    mode: taint
    pattern-sources: &ruby-input
      - pattern: params[...]
      - pattern: cookies[...]
    pattern-sanitizers: &ruby-harmless
      - pattern: $VALUE.to_i
      - pattern: $VALUE.shellescape
      - pattern: Shellwords.escape(...)
      - pattern: $CONNECTION.quote(...)
      - pattern: sanitize_sql(...)
    pattern-sinks:
      - pattern: system($COMMAND)
      - pattern: exec($COMMAND)
      - pattern: "`...`"
  - id: ruby-code-injection
    languages: [ruby]
    severity: ERROR
    message: Outside input is run as code, or unmarshalled.
    metadata: {cwe: CWE-95, remedy: Parse the input with JSON.parse.}
    mode: taint
    pattern-sources: *ruby-input
    pattern-sanitizers: *ruby-harmless
    pattern-sinks:
      - pattern: eval(...)
      - pattern: Marshal.load(...)
      - pattern: YAML.unsafe_load(...)
  - id: ruby-sql-injection
    languages: [ruby]
    severity: ERROR
    message: Outside input is part of an SQL statement.
    metadata: {cwe: CWE-89, remedy: *parameters}
    mode: taint
    pattern-sources: *ruby-input
    pattern-sanitizers: *ruby-harmless
    pattern-sinks:
      - patterns:
          - pattern: $MODEL.$QUERY($SQL, ...)
          - metavariable-regex: {metavariable: $QUERY, regex: ^(where|find_by_sql|execute|order|having)$}
          - metavariable-regex: {metavariable: $SQL, regex: '(?s)^".*#\{'}
          - focus-metavariable: $SQL
  - id: ruby-tls-unverified
    languages: [ruby]
    severity: WARNING
    message: *unverified
    metadata: {cwe: CWE-295, remedy: *verify}
    pattern: $CLIENT.verify_mode = OpenSSL::SSL::VERIFY_NONE

  - id: rust-shell-command
    languages: [rust]
    severity: WARNING
    message: A shell runs a command that is put together at run time.
    metadata: {cwe: CWE-78, remedy: "Run the program itself, with the input as an argument."}
    patterns:
      - pattern-either:
          - pattern: $COMMAND::new($SHELL).arg("-c").arg(format!(...))
          - pattern: $COMMAND::new($SHELL).arg("-c").arg(&format!(...))
          - pattern: std::process::Command::new($SHELL).arg("-c").arg(format!(...))
      - metavariable-regex: {metavariable: $SHELL, regex: '^"(.*/)?(ba|z|da)?sh"$'}
  - id: rust-tls-unverified
    languages: [rust]
    severity: WARNING
    message: *unverified
    metadata: {cwe: CWE-295, remedy: *verify}
    pattern-either:
      - pattern: $BUILDER.danger_accept_invalid_certs(true)
      - pattern: $BUILDER.set_verify(SslVerifyMode::NONE)
