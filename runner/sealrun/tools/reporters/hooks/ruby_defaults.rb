# Copied to lib/rubygems/defaults/ruby.rb. It also loads the next file of that name, which it hides.
load File.expand_path("../../../../ruby_preload.rb", __FILE__)
files = $LOAD_PATH.map { |folder| File.join(folder, "rubygems/defaults/ruby.rb") }
hidden = files.find { |file| File.file?(file) && !File.identical?(file, __FILE__) }
require hidden if hidden
