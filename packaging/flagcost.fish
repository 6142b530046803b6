function __flagcost_words
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    $words[1] --complete $words[2..] "$current" 2>/dev/null
end

complete -c flagcost -f -n 'test -n "$(__flagcost_words)"' -a '(__flagcost_words)'
