# Reads `objdump -d --no-show-raw-insn` and prints, for each mitigation, PROTECTED/SITES or SITES.
# scripts/check audit-counts compares the numbers with the audit's.
BEGIN { FS = "\t" }

# Whether gas would put a fence after this instruction.
function is_load(name, operands,    last) {
  if (name ~ /^(pop|popf|xlat)[wq]?$/ || name ~ /^(movs|cmps|lods|scas|outs)[bwlq]?$/) return 1
  if (name ~ /^(j|call|lea|nop|prefetch|clflush|clwb|push|cmpxchg$|sh[lr]d|stos|ins[bwl]?$|ud[01])/)
    return 0
  gsub(/%st\([0-7]\)/, "%st", operands)
  gsub(/\{[^}]*\}/, "", operands)
  gsub(/%[c-gs]s:/, "", operands)
  gsub(/\([^)]*\)/, "M", operands)
  if (operands !~ /M|(^|,)-?0x/) return 0
  last = operands
  sub(/.*,/, "", last)
  if (last ~ /^%/) return 1
  # Memory is the last operand: read only by what compares it, updates it or takes no other.
  if (name ~ /^bt[crs]?[wlq]?$/) return operands ~ /^\$/
  return name ~ /^(add|adc|sub|sbb|and|x?or|cmp|test|inc|dec|neg|not|i?mul|i?div)[bwlq]?$/ ||
         name ~ /^(s[ah][lr]|r[oc][lr])[bwlq]?$|^(xchg|xadd|cmpxchg(8|16)b|v?ldmxcsr)$/ ||
         name ~ /^(f?x?rstor|fb?ld|fild|fi?(add|sub|mul|div|com))/
}

/^[0-9a-f]+ <.*>:$/ { in_thunk = $0 ~ /<__(x86_(indirect|return)_thunk|llvm_(retpoline|lvi_thunk))/ }

/^ *[0-9a-f]+:\t/ {
  text = $2
  sub(/ *#.*/, "", text)
  repeats = text ~ /^rep[nz]* +(cmps|scas)/
  while (sub(/^(lock|rep[nz]*|notrack|bnd|data16|addr32|[c-gs]s|rex[.WRXB]*) +/, "", text)) {}
  split(text, words, " ")
  name = words[1]
  operands = words[2]

  # One fence serves both inversions of -mlfence-before-ret=not.
  if (name == "lfence" && after_load) fenced_loads += earlier == "notq (%rsp)" ? 2 : 1
  after_load = is_load(name, operands)
  loads += after_load
  if (repeats) after_load = 0 # the fence comes too late for it

  popped = name == "jmp" && previous == "lfence" && earlier == "pop " substr(operands, 2)
  if (name == "ret" || popped) {
    returns++
    if (!in_thunk) plain_returns++
    if (!in_thunk && previous ~ /^push %|^mov %[a-z0-9]+,\(%rsp\)$/) plain_branches++
    if (popped || (previous == "lfence" && earlier ~ /^(shl|or|not)q .*\(%rsp\)$/)) fenced_returns++
  }
  if (name ~ /^(jmp|call)$/ && operands ~ /^\*/) {
    indirect++
    if (!in_thunk) plain_branches++
    if (name == "jmp" && !popped) jumps++
  }
  if (name ~ /^(j|call)/ && !in_thunk) {
    if (words[3] ~ /^<__(x86_indirect_thunk|llvm_retpoline|llvm_lvi_thunk)_[a-z0-9]+>$/) thunk_calls++
    if (words[3] == "<__x86_return_thunk>") thunk_returns++
  }
  earlier = previous
  previous = operands == "" ? name : name " " operands
}

END {
  printf "lfence-after-load %d/%d\n", fenced_loads, loads
  printf "lfence-before-branch %d\n", indirect
  printf "lfence-before-ret %d/%d\n", fenced_returns, returns
  printf "retpoline %d\n", plain_branches + thunk_calls
  printf "return-thunk %d/%d\n", thunk_returns, plain_returns + thunk_returns
  printf "sls %d\n", returns + jumps
}
