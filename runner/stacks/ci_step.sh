# ci_step.sh SHELL SCRIPT: runs a workflow step's script with what earlier steps exported.
state=$HOME/.github
mkdir -p "$state/temp"
export GITHUB_ENV=$state/env GITHUB_PATH=$state/path GITHUB_OUTPUT=/tmp/.output GITHUB_STEP_SUMMARY=/tmp/.summary
touch "$GITHUB_ENV" "$GITHUB_PATH"
while IFS= read -r line || [ -n "$line" ]; do
    if [[ $line =~ ^([A-Za-z_][A-Za-z0-9_]*)'<<'(.+)$ ]]; then
        name=${BASH_REMATCH[1]} end=${BASH_REMATCH[2]} value=
        while IFS= read -r line && [ "$line" != "$end" ]; do value+=$line$'\n'; done
        value=${value%$'\n'}
    elif [[ $line =~ ^([A-Za-z_][A-Za-z0-9_]*)=(.*)$ ]]; then
        name=${BASH_REMATCH[1]} value=${BASH_REMATCH[2]}
    else
        continue
    fi
    # A step's own `env` wins over what was exported.
    [[ " $SEALRUN_STEP_ENV " == *" $name "* ]] || export "$name=$value"
done < "$GITHUB_ENV"
while IFS= read -r line || [ -n "$line" ]; do PATH=${line:+$line:}$PATH; done < "$GITHUB_PATH"
rest=$2 script=
while [[ $rest =~ '{{exported '([A-Za-z0-9_]+)'}}' ]]; do
    name=${BASH_REMATCH[1]}
    script+=${rest%%"${BASH_REMATCH[0]}"*}${!name-}
    rest=${rest#*"${BASH_REMATCH[0]}"}
done
printf '%s\n' "$script$rest" > /tmp/.step
eval "exec ${1//\{0\}//tmp/.step}"
