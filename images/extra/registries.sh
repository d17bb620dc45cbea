# A build restores its packages unasked, so NuGet counts as a registry. Listing the sources sends nothing.
for dotnet in /opt/conda-dotnet*/programs/dotnet; do
    [ -x "$dotnet" ] || continue
    DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 "$dotnet" nuget list source --format short | grep -o 'https://.*'
    break
done
