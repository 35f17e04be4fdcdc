# Fills a template. The arguments are a file of the commands below, the template, the output, and
# the syntax. A toolchain's PATH may have only its own tools, so this uses nothing but the shell.
# It must work in Bash 3.2, which macOS has, so each name is three variables and no table.
table=$1 template=$2 out=$3 syntax=$4
LC_ALL=C

key_of() {
  key=$1
  if [[ $key == *[/.+-]* ]]; then
    key=${key//\//_0slash} key=${key//./_0dot} key=${key//+/_0plus} key=${key//-/_0dash}
  fi
}
remember() {
  key_of "$1"
  eval "state_$key=\$2 text_$key=\$3 literal_$key=\$4"
}
recall() {
  key_of "$1"
  eval "state=\$state_$key text=\$text_$key literal=\$literal_$key"
}

# The commands. A later one wins. A literal is the text as C spells it, where that differs.
is_set() { remember "$1" set "$2" "${3-$2}"; }
is_off() { remember "$1" off; }
is_known() { recall "$1"; [ -n "$state" ] || is_off "$1"; }
has_failed() { remember "$1" failed; }
is_doubted() { remember "$1" doubted "$2"; }
read_answers() {
  while read -r word macro value; do
    [ "$word" != define ] || is_set "$macro" "${value%$'\r'}"
  done < "$1"
}
may_stand_for() {
  recall "$1"
  [ -n "$state" ] || { recall "$2"; remember "$1" "$state" "$text" "$literal"; }
}
. "$table"

faults=0 lacks_names=
complain() {
  ((++faults > 100)) || printf '%s:%d: %s\n' "$template" "$number" "$1" >&2
}
look_up() {
  recall "$1"
  if [[ -z $state && $1 == *_CODE ]]; then # As CMake's check_type_size makes it.
    recall "${1%_CODE}"
    [ "$state" != set ] || text="#define ${1%_CODE} $text"
    [[ $state != off && $state != failed ]] || text="/* #undef ${1%_CODE} */"
  fi
  if [ -z "$state" ]; then
    complain "nothing accounts for $1."
    lacks_names=1
  elif [ "$state" = doubted ]; then
    complain "$1 has no answer. $text"
  fi
}
is_true_for_cmake() {
  case $text in
    '' | 0 | [Oo][Ff][Ff] | [Nn] | [Nn][Oo] | [Ff][Aa][Ll][Ss][Ee] | [Ii][Gg][Nn][Oo][Rr][Ee]) false ;;
    NOTFOUND | *-NOTFOUND) false ;;
  esac
}

blank=$'[ \t]' word='[A-Za-z0-9_]' name='[A-Za-z0-9_/.+-]'
cmakedefine="#($blank*)cmakedefine(01)?$blank+($word*)"
mesondefine="^$blank*#mesondefine($blank+($word+)$blank*\$)?"
undef="^($blank*#$blank*)(undef|define)$blank+([A-Za-z_]$word*)($blank|[(]|\$)"

# A CMake template may have an #undef of its own, so one syntax holds for the whole file.
if [ "$syntax" = auto ]; then
  syntax=cmake
  while IFS= read -r line || [ -n "$line" ]; do
    line=${line%$'\r'} line=${line#$'\xef\xbb\xbf'}
    if [[ $line =~ $cmakedefine ]]; then
      syntax=cmake
      break
    elif [[ $line =~ $mesondefine ]]; then
      syntax=meson
    elif [[ $syntax == cmake && ${template##*/} != *.cmake* && $line =~ $undef ]]; then
      [ "${BASH_REMATCH[2]}" = define ] || syntax=autoconf@
    fi
  done < "$template"
fi
case $syntax in
  cmake) reference="@($name+)@|[\$][{]($name*)[}]|[\$](ENV|CACHE)[{]|[\$][{]$name*[\$@]" ;;
  cmake@) reference="@($name+)@" ;;
  autoconf@) reference="@([A-Za-z_]$word*)@" ;;
  meson) reference='@([A-Za-z0-9_-]+)@|\\+@' ;;
  *) reference= ;;
esac

# Ahead of an @, two backslashes stand for one, and \@NAME\@ is the text @NAME@.
unescape_for_meson() {
  count=$((${#whole} - 1)) escaped='^([A-Za-z0-9_-]+)\\@'
  if ((count % 2)) && [[ $rest =~ $escaped ]]; then
    text=${whole:0:count/2}@${BASH_REMATCH[1]}@ rest=${rest:${#BASH_REMATCH[0]}}
  else
    text=${whole:count/2}
  fi
}

# In one pass, so that a value stays text.
substitute() {
  [[ $reference && $line == *[@\$]* ]] || return 0
  rest=$line line=
  while [[ $rest =~ $reference ]]; do
    whole=${BASH_REMATCH[0]} found=${BASH_REMATCH[1]}${BASH_REMATCH[2]} text=
    before=${rest%%"$whole"*}
    rest=${rest:${#before}+${#whole}}
    if [ -n "$found" ]; then
      look_up "$found"
    elif [ "$syntax" = meson ]; then
      unescape_for_meson
    elif [ "$whole" != '${}' ]; then
      complain "$whole starts a reference that only CMake can follow. Fix: give it a plain name, or pass syntax = \"cmake@\"."
    fi
    line+=$before$text
  done
  line+=$rest
}

fill_cmake() {
  if [[ $line == *cmakedefine* && $line =~ $cmakedefine ]]; then
    indent=${BASH_REMATCH[1]} is_01=${BASH_REMATCH[2]} macro=${BASH_REMATCH[3]}
    line=${line//"#${indent}cmakedefine$is_01"/#${indent}define}
    substitute # Also where the line is dropped, so that every machine finds the same faults.
    text=
    [ -z "$macro" ] || look_up "$macro"
    if [ -n "$is_01" ]; then
      is_true_for_cmake && line+=' 1' || line+=' 0'
    elif ! is_true_for_cmake; then
      line="/* #undef $macro */"
    fi
  else
    substitute
  fi
}

fill_meson() {
  [[ $line =~ $mesondefine ]] || { substitute; return; }
  macro=${BASH_REMATCH[2]}
  [ -n "$macro" ] || { complain "#mesondefine takes one name. Fix: remove the rest of the line."; return; }
  look_up "$macro"
  [ "$state" = set ] && line="#define $macro${literal:+ }$literal" || line="/* #undef $macro */"
}

fill_autoconf() {
  [[ $line == *'#'* && $line =~ $undef ]] || { substitute; return; }
  start=${BASH_REMATCH[1]} verb=${BASH_REMATCH[2]} macro=${BASH_REMATCH[3]}
  if [ "$verb" = undef ]; then look_up "$macro"; else recall "$macro"; fi
  case $verb:$state:$macro in
    *:set:*) line="${start}define $macro $literal" ;;
    undef:failed:HAVE_DECL_* | undef:failed:SIZEOF_* | undef:failed:ALIGNOF_*) line="${start}define $macro 0" ;;
    undef:*) line="/* ${start}undef $macro */" ;;
    *) substitute ;;
  esac
}

number=0
while IFS= read -r line || [ -n "$line" ]; do
  line=${line%$'\r'}
  if ((number++ == 0)); then
    [[ $line != $'\xff\xfe'* && $line != $'\xfe\xff'* ]] || complain "this is UTF-16. Fix: save it as UTF-8."
    line=${line#$'\xef\xbb\xbf'}
  fi
  [[ $line != *$'\r'* || $number != 1 ]] || complain "its lines end with a bare CR. Fix: save it with LF or CRLF."
  "fill_${syntax%@}"
  printf '%s\n' "$line"
done < "$template" > "$out"

if [ -n "$lacks_names" ]; then
  echo "Fix: give each name a check or an option in bzconf.yaml, or list it under \`values\` or \`undefined\`." >&2
  [ "$4" != auto ] || echo "The template was read as ${syntax%@}'s. If that is wrong, state its \`syntax\`." >&2
fi
((faults == 0))
