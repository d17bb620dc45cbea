# shellcheck shell=bash disable=SC2154
# use_dotnet FOLDER...: adds these installations to one root, where `dotnet` finds every SDK and runtime of the job.
use_dotnet() {
    local root=$own/dotnet folder part
    for folder; do
        for part in "$folder"/lib/dotnet/{host/fxr,sdk,sdk-manifests,templates,shared/*,packs/*}/*; do
            [ -e "$part" ] || continue
            local link=$root/${part#"$folder"/lib/dotnet/}
            mkdir -p "${link%/*}"
            ln -sfn "$part" "$link"
        done
    done
    # The program takes the folder of its real path for the root, so it must be a copy.
    cp --remove-destination "$folder/lib/dotnet/dotnet" "$root"
    export_variable DOTNET_ROOT "$root"
    add_path "$HOME/.dotnet/tools"
    add_path "$root"
    output dotnet-version "$(basename "$folder"/lib/dotnet/sdk/*)"
}
