# Turns Python's reporters on and off. The Pythons that sealrun installs start python_start.py by themselves, through
# their sitecustomize. Other Pythons, and those whose sitecustomize is hidden, get python.pth while the step runs.
sealrun_hooks=/sealrun/home/.reporters

sealrun_python_start() {
    : > $sealrun_hooks/python.on
    sealrun_prefix=$(command -v python3 || command -v python) || :
    sealrun_prefix=${sealrun_prefix%/bin/*}
    (sealrun_python_plant_all)
    # A read-only virtual environment can be reached only through PYTHONPATH. A script that builds on that
    # variable may rely on its being empty.
    if [ -f "$sealrun_prefix/pyvenv.cfg" ] && [ ! -w "$sealrun_prefix" ] && [ ! -d /opt/sealrun ] &&
        ! grep -rqsE '\$[{(]?PYTHONPATH|PYTHONPATH *\?=' /sealrun/repo; then
        mkdir -p $sealrun_hooks/python-path && cp $sealrun_hooks/python_site.py $sealrun_hooks/python-path/sitecustomize.py &&
            export PYTHONPATH="$sealrun_hooks/python-path${PYTHONPATH:+:$PYTHONPATH}"
    fi
}

sealrun_python_plant_all() {
    IFS= read -r line < $sealrun_hooks/python.pth
    for prefix in "$sealrun_prefix" /usr /usr/local /opt/conda "${CONDA_PREFIX:-/usr}" .pixi/envs/* "${PYENV_ROOT:-}"/versions/*; do
        for library in "$prefix"/lib/python3*; do
            packages=$HOME/.local/lib/${library##*/}/site-packages
            [ -f "$library/os.py" ] && { [ -d "$packages" ] || mkdir -p "$packages"; } && sealrun_python_plant "$packages"
        done
    done
    for root in "$sealrun_prefix" "${VIRTUAL_ENV:-.venv}" .venv venv env .tox/* .nox/* "$HOME"/venv* \
        "$HOME"/.cache/pypoetry/virtualenvs/* "$HOME"/.local/share/virtualenvs/*; do
        [ -f "$root/pyvenv.cfg" ] || continue
        case $root in /*) ;; *) root=$PWD/$root ;; esac
        # Nothing is written to the checkout without need.
        case $root in /sealrun/repo/*)
            home=$(sed -n 's/^home *= *//p' "$root/pyvenv.cfg")
            ! grep -qs sealrun "$home"/../lib/*/sitecustomize.py || continue
        esac
        for packages in "$root"/lib/python3*/site-packages; do sealrun_python_plant "$packages"; done
    done
}

sealrun_python_plant() {
    [ -w "$1" ] && [ ! -e "$1/_sealrun.pth" ] && printf '%s\n' "$line" > "$1/_sealrun.pth" &&
        printf '%s\n' "$1/_sealrun.pth" >> $sealrun_hooks/python.planted
}

sealrun_python_end() {
    set -- $sealrun_hooks/python.on $sealrun_hooks/python.planted
    [ ! -f "$2" ] || while IFS= read -r file; do set -- "$@" "$file"; done < "$2"
    rm -f "$@"
}
