# What a fetch from `origin` runs. An origin with only the last commits serves a fetch of the target's tip. For any
# other, it asks for all history, and the job starts again with that. Facts of the origin come before this text.
if [ "$DEPTH" = 0 ]; then
    git upload-pack "$@" && exit
    echo "missing commits or files that your clone does not have" >> "$WANTS"
    exit 1
fi
fetch=$(tr '\0' ' ' < "/proc/$PPID/cmdline")
case $fetch in
*tags/* | *" --tags "* | *" -t "*) ;;
*" --depth"[\ =]"1 "*) case $fetch in *[\ /+]"$TARGET"[\ :]* | *"$BASE"*) exec git upload-pack "$@" ;; esac ;;
esac
echo history >> "$WANTS"
exit 1
