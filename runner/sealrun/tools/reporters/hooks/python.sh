# Turns Python's reporters on and off. The Pythons that sealrun installs start python_start.py by themselves.
# Any other gets a .pth file for as long as the step runs. PYTHONPATH is left alone, since steps read and replace it.

sealrun_python_start() (
    hooks=$1
    : > "$hooks/python.on"
    if [ ! -d /opt/sealrun ]; then
        python3 "$hooks/python_venvs.py" || python "$hooks/python_venvs.py"
    elif [ ! -d /opt/python ]; then
        # With no toolchain, a step's Python is Debian's.
        /usr/bin/python3 -I "$hooks/python_venvs.py"
    fi
)

sealrun_python_end() (
    cd "$1" || exit
    [ ! -f python.planted ] || while IFS= read -r file; do rm -f "$file"; done < python.planted
    rm -f python.on python.planted
)
