# Sourced before a step, with the hooks' folder in `sealrun_hooks`. Makes every Ruby process load the preload.
# Commands often set RUBYOPT or RUBYLIB for themselves, and seldom both. RubyGems loads `defaults/ruby.rb` by itself.
case "${RUBYOPT:-}" in
    *ruby_preload.rb*) ;;
    *)
        export RUBYOPT="${RUBYOPT:+$RUBYOPT }-r$sealrun_hooks/ruby_preload.rb"
        if [ -f "$sealrun_hooks/lib/rubygems/defaults/ruby.rb" ] || {
            mkdir -p "$sealrun_hooks/lib/rubygems/defaults" &&
                cp "$sealrun_hooks/ruby_defaults.rb" "$sealrun_hooks/lib/rubygems/defaults/ruby.rb"
        }; then
            export RUBYLIB="$sealrun_hooks/lib${RUBYLIB:+:$RUBYLIB}"
        fi
        ;;
esac
unset sealrun_hooks
