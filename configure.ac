# Finds the dependencies and writes config.mk, which the Makefile includes. `make` runs it.
AC_PREREQ([2.69])
AC_INIT([libsrload],
        m4_esyscmd_s([sed -n 's/^#define SRLOAD_VERSION "\(.*\)"/\1/p' include/srload.h]))
AC_CONFIG_SRCDIR([include/srload.h])

AC_PROG_CC
AC_CHECK_TOOL([AR], [ar])
AC_CHECK_TOOL([PKG_CONFIG], [pkg-config], [false])

modules='libcurl >= 7.68.0 jansson >= 2.10'
AS_IF([$PKG_CONFIG --print-errors --exists "$modules"], [],
      [AC_MSG_ERROR([pkg-config cannot find $modules; run make deps])])

# OPTIONAL(name, module, macro): used if it is there; --with-NAME insists, --without-NAME declines.
AC_DEFUN([OPTIONAL], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [build without $1, even if it is there])])
AS_IF([test "$with_$1" != no && $PKG_CONFIG --exists "$2"],
      [modules="$modules $2"; features="$features -D$3"],
      [test "$with_$1" = yes], [AC_MSG_ERROR([pkg-config cannot find $2])])])
OPTIONAL([lz4], [liblz4 >= 1.8], [HAVE_LZ4])
OPTIONAL([zstd], [libzstd >= 1.4], [HAVE_ZSTD])
OPTIONAL([zlib], [zlib], [HAVE_ZLIB])

# DRIVER(name): built unless --without-NAME. lib/drivers/registry.h has the list.
AC_DEFUN([DRIVER], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out the destination $1])])
AS_IF([test "$with_$1" = no], [features="$features -Dsrl_$1_driver=srl_omitted_driver"],
      [DRIVERS="$DRIVERS $1"])])
DRIVERS=
m4_esyscmd([grep -o '^ *DRIVER([a-z0-9_]*)' lib/drivers/registry.h])
AC_SUBST([DRIVERS])

# MODULE(driver, name, package, default): builds lib/drivers/DRIVER/modules/NAME, if it can.
# The file `package` there names the package. A second line, `on request`, makes it need --with-NAME.
AC_DEFUN([MODULE], [
AC_ARG_WITH([$2], [AS_HELP_STRING([--with-$2], [the module $2 of the destination $1 @<:@$4@:>@])],
            [], [with_$2=$4])
AS_IF([test "$with_$1" = no || test "$with_$2" = no], [],
      [$PKG_CONFIG --exists "$3"], [MODULES="$MODULES $1/$2:m4_bpatsubst([$3], [ .*])"],
      [test "$with_$2" = yes], [AC_MSG_ERROR([pkg-config cannot find $3])])])
MODULES=
m4_esyscmd([for file in lib/drivers/*/modules/*/package; do
    names=$(echo "$file" | cut -d/ -f3,5 | tr / ,)
    if grep -qx 'on request' "$file"; then default=no; else default=auto; fi
    echo "MODULE($names, $(head -n 1 "$file"), $default)"
done])
AC_SUBST([MODULES])

AC_SUBST([DEPS_CFLAGS], ["$($PKG_CONFIG --cflags "$modules")$features"])
AC_SUBST([DEPS_LIBS], [$($PKG_CONFIG --libs "$modules")])

# What only the command links.
modules=zlib features=
AS_IF([$PKG_CONFIG --exists zlib], [], [AC_MSG_ERROR([pkg-config cannot find zlib; run make deps])])
AS_IF([test "$with_rdkafka" != no && $PKG_CONFIG --exists "rdkafka >= 1.6"],
      [modules="$modules rdkafka"; features=" -DHAVE_RDKAFKA"])
# The command loads libarchive when a file needs it, so it takes only the header here.
AS_IF([$PKG_CONFIG --exists "libarchive >= 3.3.3"], [],
      [AC_MSG_ERROR([pkg-config cannot find libarchive; run make deps])])
AC_SUBST([COMMAND_CFLAGS], ["$($PKG_CONFIG --cflags "$modules libarchive")$features"])
AC_SUBST([COMMAND_LIBS], [$($PKG_CONFIG --libs "$modules")])

AC_CHECK_TYPE([unsigned __int128], [], [AC_MSG_ERROR([libsrload needs a 64-bit target])])
LIBS="$LIBS -pthread"
AC_CHECK_FUNC([pthread_cond_clockwait], [], [AC_MSG_ERROR([libsrload needs glibc 2.30 or later])])

AC_CONFIG_FILES([config.mk])
AC_OUTPUT
