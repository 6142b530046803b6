#include "audit/binary/owners/owners.hpp"

#include <set>

namespace flagcost::binary {
namespace {

// The functions of libc.a, in glibc 2.36 or 2.41, that have no alias with a leading underscore.
constexpr std::string_view plain_libc_names =
    "a64l abort abs accept4 acct alarm aligned_alloc argz_delete asctime at_quick_exit atexit atof "
    "atoi atol atoll bcmp bcopy bindresvport bsearch c16rtomb c32rtomb c8rtomb capget capset "
    "catclose catgets catopen cfgetispeed cfgetospeed cfmakeraw cfsetispeed cfsetospeed cfsetspeed "
    "chflags chroot clearerr clearerr_unlocked clock closelog copy_file_range ctermid ctime "
    "ctime_r cuserid daemon delete_module dirname div drand48 drand48_r dysize endaliasent "
    "endfsent endgrent endhostent endnetent endnetgrent endprotoent endpwent endrpcent endservent "
    "endsgent endspent endusershell endutxent envz_add envz_entry envz_get envz_merge envz_remove "
    "envz_strip epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2 epoll_wait erand48 "
    "err errx ether_aton ether_aton_r ether_hostton ether_line ether_ntoa ether_ntoa_r "
    "ether_ntohost eventfd eventfd_read eventfd_write execl execle execlp execv execveat execvp "
    "exit explicit_bzero fallocate fanotify_init fchflags fchmodat fchownat fdatasync fexecve ffsl "
    "fgetgrent fgetpwent fgetsgent fgetspent fgetws fgetws_unlocked fgetxattr flistxattr fmtmsg "
    "fputc fputc_unlocked fputwc fputwc_unlocked fputws fputws_unlocked freeaddrinfo fremovexattr "
    "freopen freopen64 fsconfig fseek fsetxattr fsmount fsopen fspick fsync ftime ftok "
    "fts_children fts_close fts_open fts_read fts_set ftw fwide fwrite_unlocked gai_strerror "
    "get_current_dir_name getaddrinfo getaliasbyname getaliasent getchar getchar_unlocked getdate "
    "getdirentries getdomainname getentropy getenv getfsent getfsfile getfsspec getgrent getgrgid "
    "getgrnam getgrouplist gethostbyaddr gethostbyname gethostbyname2 gethostent gethostid "
    "getipv4sourcefilter getloadavg getlogin getmntent getnameinfo getnetbyaddr getnetbyname "
    "getnetent getnetgrent getopt getopt_long getopt_long_only getpass getpgrp getprotobyname "
    "getprotobynumber getprotoent getpwent getpwnam getpwuid getresgid getresuid getrpcbyname "
    "getrpcbynumber getrpcent getservbyname getservbyport getservent getsgent getsgnam getsid "
    "getsourcefilter getspent getspnam getsubopt getusershell getutmp getutxent getutxid "
    "getutxline getw getwchar getwchar_unlocked getwd getxattr globfree gmtime grantpt gtty "
    "hcreate herror hsearch hstrerror htonl htons iconv iconv_close iconv_open index "
    "inet6_opt_append inet6_opt_find inet6_opt_finish inet6_opt_get_val inet6_opt_init "
    "inet6_opt_next inet6_opt_set_val inet6_option_alloc inet6_option_append inet6_option_find "
    "inet6_option_init inet6_option_next inet6_option_space inet6_rth_add inet6_rth_getaddr "
    "inet6_rth_init inet6_rth_reverse inet6_rth_segments inet6_rth_space inet_lnaof inet_netof "
    "inet_nsap_addr inet_nsap_ntoa inet_ntoa inet_ntop init_module initgroups innetgr "
    "inotify_add_watch inotify_init inotify_init1 inotify_rm_watch insque ioperm iopl iruserok "
    "iruserok_af isalnum isalpha isblank iscntrl isdigit isfdtype isgraph islower isprint ispunct "
    "isspace isupper isxdigit jrand48 killpg klogctl l64a labs lchmod lcong48 ldiv lfind lgetxattr "
    "linkat listxattr llabs lldiv llistxattr localtime lrand48 lrand48_r lremovexattr lsearch "
    "lsetxattr mblen mbrtoc16 mbrtoc32 mbrtoc8 mbstowcs mbtowc mcheck mcheck_check_all "
    "mcheck_pedantic memfd_create memfrob memset mincore mkdirat mkdtemp mkfifo mkfifoat mkostemp "
    "mkostemps mkstemp mkstemps mktime mlock mlock2 mlockall mount_setattr move_mount mprobe "
    "mrand48 mrand48_r msgget msync mtrace munlock munlockall muntrace name_to_handle_at nice "
    "nl_langinfo nrand48 open_by_handle_at open_tree open_wmemstream openlog parse_printf_format "
    "perror pidfd_getfd pidfd_getpid pidfd_open pidfd_send_signal pidfd_spawn pidfd_spawnp "
    "pivot_root pkey_alloc pkey_free pkey_get pkey_mprotect pkey_set posix_fallocate posix_madvise "
    "posix_spawn_file_actions_addchdir_np posix_spawn_file_actions_addfchdir_np "
    "posix_spawnattr_getcgroup_np posix_spawnattr_getflags posix_spawnattr_getpgroup "
    "posix_spawnattr_getschedparam posix_spawnattr_getschedpolicy posix_spawnattr_getsigdefault "
    "posix_spawnattr_getsigmask posix_spawnattr_setcgroup_np posix_spawnattr_setpgroup "
    "posix_spawnattr_setschedparam posix_spawnattr_setschedpolicy ppoll preadv preadv2 "
    "printf_size_info process_madvise process_mrelease process_vm_readv process_vm_writev psiginfo "
    "psignal pthread_attr_setsigmask_np ptrace ptsname putchar putchar_unlocked putenv putgrent "
    "putpwent putsgent putspent pututxline putw putwc putwc_unlocked putwchar putwchar_unlocked "
    "pwritev pwritev2 qsort quotactl raise rand rand_r rcmd rcmd_af re_comp re_exec readlinkat "
    "reboot remove removexattr remque rename rewind rexec rexec_af rindex rpmatch rresvport "
    "rresvport_af ruserok ruserok_af ruserpass scandirat sched_getattr sched_getcpu sched_setattr "
    "seed48 seekdir semget semop sendfile setaliasent setbuf setdomainname setegid seteuid "
    "setfsent setfsgid setfsuid setgrent setgroups sethostent sethostid sethostname "
    "setipv4sourcefilter setjmp setlinebuf setlocale setlogin setlogmask setnetent setnetgrent "
    "setns setpgrp setprotoent setpwent setrpcent setservent setsgent setsourcefilter setspent "
    "setusershell setutxent setxattr sgetsgent sgetspent shmat shmdt shmget sigabbrev_np sigaddset "
    "sigandset sigdelset sigemptyset sigfillset siggetmask sighold sigignore siginterrupt "
    "sigisemptyset sigismember signalfd sigorset sigpending sigrelse sigset sigstack sockatmark "
    "splice srand48 statx strcat strcmp strcoll strcpy strcspn strerror strerrorname_np strfromd "
    "strfromf strfromf128 strfroml strfry strftime strlen strncmp strncpy strpbrk strptime "
    "strsignal strspn strstr strtod strtof strtof128 strtok strtold strxfrm stty swab symlinkat "
    "sync sync_file_range syncfs syscall tcflow tcflush tcgetpgrp tcgetsid tcsendbreak tee telldir "
    "tempnam thrd_current thrd_equal thrd_yield time timegm timerfd_create tmpnam tmpnam_r tolower "
    "toupper ttyname ttyslot ualarm ungetwc unlinkat unlockpt unshare updwtmpx usleep utmpxname "
    "verr verrx vhangup vlimit vmsplice vwarn vwarnx warn warnx wcscspn wcsdup wcsftime wcsncat "
    "wcsncmp wcspbrk wcsrchr wcsspn wcsstr wcstod wcstof wcstof128 wcstok wcstold wcstombs "
    "wcswidth wcsxfrm wctob wctomb wcwidth wordexp wordfree ";

} // namespace

bool names_plain_libc_function(std::string_view name) {
  static const Strings words = split(trim(plain_libc_names), ' ');
  static const std::set<std::string_view> names(words.begin(), words.end());
  return names.contains(name) || name.starts_with("stdc_");
}

} // namespace flagcost::binary
