# Does for AArch64 what count-sites.awk does for x86-64. `PROTECTED/` leaves the sites open.
BEGIN { FS = "\t" }

/^ *[0-9a-f]+:\t/ {
  name = $2
  operands = $3

  # Stubs, each `mov x16, xN; br x16`, share the barrier after the last of them.
  if (name == "sb" || (name == "isb" && previous == "dsb sy")) {
    barred += waiting
    waiting = 0
  } else if (name ~ /^(ret|retaa|retab|br|braaz?|brabz?)$/) {
    waiting = operands == "x16" && previous ~ /^mov x16,/ ? waiting + 1 : 1
    exits++
  } else if (name " " operands != "dsb sy" && !(name " " operands ~ /^mov x16,/ && previous == "br x16")) {
    waiting = 0
  }
  if (name ~ /^blr/) exits++

  # Compilers check a return address once for each way out. longjmp goes on after its check.
  if (name ~ /^reta[ab]$/ || (is_checked && name ~ /^(ret|b|br)$/)) checks++
  is_checked = name ~ /^auti[ab]sp$/ || (is_checked && name !~ /^(ret|b|br|b\..*|[ct]bn?z)$/)
  previous = name " " operands
}

END {
  printf "sls %d/%d\n", barred, exits
  printf "pac-ret %d/\n", checks
}
