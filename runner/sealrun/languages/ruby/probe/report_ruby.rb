# Runs in a suite's workspace: writes LCOV from what watch.rb counted, by SimpleCov's rules.
require "simplecov"
require "coverage"

def joined(one, other)
  {
    lines: one[:lines].zip(other[:lines]).map { |a, b| a && a + b.to_i },
    branches: one[:branches].merge(other[:branches]) { |_, a, b| a.merge(b) { |_, x, y| x + y } },
    methods: one[:methods] + other[:methods]
  }
end

def definitions(node)
  return [] unless node.is_a?(RubyVM::AbstractSyntaxTree::Node)

  own = %i[DEFN DEFS].include?(node.type) ? [[node.children[-2].to_s, node.first_lineno, 0]] : []
  own + node.children.flat_map { |child| definitions(child) }
end

# A copy that stops before its first line shows the lines and branches that Ruby would count.
def never_loaded(paths)
  Coverage.start(lines: true, branches: true)
  copies = paths.each_with_index.map do |path, number|
    copy = File.join(__dir__, "copy-#{number}.rb")
    source = File.binread(path).split(/^__END__\r?$/).first.to_s
    File.binwrite(copy, "#{source}\nBEGIN { throw :loaded }\n")
    catch(:loaded) { load(copy) }
    [path, copy, source.lines.size, definitions(RubyVM::AbstractSyntaxTree.parse_file(path))]
  rescue ScriptError, StandardError
    [path, nil, 0, []]
  end
  counted = Coverage.result
  copies.to_h do |path, copy, length, methods|
    file = counted[copy]
    lines = file ? file[:lines].first(length) : SimpleCov::SimulateCoverage.call(path)["lines"]
    [path, { lines: lines, branches: file ? file[:branches] : {}, methods: methods }]
  end
end

def lcov(path, counts)
  file = SimpleCov::SourceFile.new(path, { "lines" => counts[:lines], "branches" => counts[:branches] })
  skipped = file.skipped_lines.map(&:number)
  methods = counts[:methods].reject { |_, line, _| skipped.include?(line) }
  branches = file.branches.each_with_index.reject { |branch, _| branch.skipped? }
  [
    "SF:#{path}",
    *methods.flat_map { |name, line, hits| ["FN:#{line},#{name}", "FNDA:#{hits},#{name}"] },
    *branches.map { |branch, number| "BRDA:#{branch.report_line},0,#{number},#{branch.coverage}" },
    *(file.covered_lines + file.missed_lines).map { |line| "DA:#{line.number},#{line.coverage}" },
    "end_of_record"
  ]
end

dumps = Dir[File.join(__dir__, "*.data")].map { |name| Marshal.load(File.binread(name)) }
exit if dumps.empty?
seen = dumps.map(&:first).reduce { |all, more| all.merge(more) { |_, one, other| joined(one, other) } }
not_product = Regexp.new(File.read(File.join(__dir__, "not-product")))
tracked = IO.popen(%w[git ls-files -z -- *.rb], &:read).split("\0").grep_v(not_product).map { |name| File.expand_path(name) }
tracked = tracked.select { |path| File.file?(path) } - dumps.flat_map(&:last)
files = seen.slice(*tracked).merge(never_loaded(tracked - seen.keys))
puts "SimpleCov #{SimpleCov::VERSION}, on the counts of #{dumps.size} processes"
File.write(File.join(__dir__, "out/SimpleCov.1.report"), files.flat_map { |path, counts| lcov(path, counts) }.join("\n"))
