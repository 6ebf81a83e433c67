# Writes mvrender.1.gz from the template beside this file and help.txt, which holds --help.
cmake_minimum_required(VERSION 3.18)

file(READ help.txt help)
string(REPLACE "\\" "\\e" help "${help}")
string(REPLACE "-" "\\-" help "${help}")
string(REPLACE "'" "\\(aq" help "${help}")

# Sets `result` to the lines between `heading` and the next empty one, each after a line break.
function(section heading result)
  if(NOT help MATCHES "\n${heading}:((\n[^\n]+|[^\n])+)")
    message(FATAL_ERROR "--help has no section '${heading}'")
  endif()
  set(${result} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

# The same for lines of a term and its meaning, which two spaces or more keep apart.
function(terms heading result)
  section(${heading} lines)
  string(REGEX REPLACE "\n +([^ \n]+( [^ \n]+)*)  +" "\n.TP\n\\\\fB\\1\\\\fR\n\\\\&" lines "${lines}")
  string(REGEX REPLACE "(\\\\-\\\\-[a-z\\-]+) ([^ \n]+)\\\\fR" "\\1 \\\\fI\\2\\\\fR" lines "${lines}")
  string(STRIP "${lines}" lines)
  set(${result} "${lines}" PARENT_SCOPE)
endfunction()

section(Usage USAGE)
string(REPLACE "\n  " "\n" USAGE "${USAGE}")
terms(Options OPTIONS)
terms(Environment ENVIRONMENT)
section("Exit codes" EXIT_CODES)
string(REPLACE "\n" " " EXIT_CODES "${EXIT_CODES}")
string(REGEX REPLACE ";? ([0-9]) " "\n.TP\n.B \\1\n" EXIT_CODES "${EXIT_CODES}")
string(REPLACE ". " "\n.PP\n" EXIT_CODES "${EXIT_CODES}")
foreach(text USAGE EXIT_CODES)
  string(STRIP "${${text}}" ${text})
endforeach()
string(TIMESTAMP DATE "%Y-%m-%d" UTC)

configure_file(${CMAKE_CURRENT_LIST_DIR}/mvrender.1.in mvrender.1 @ONLY)
execute_process(COMMAND gzip -9nkf mvrender.1 RESULT_VARIABLE failure)
if(failure)
  message(FATAL_ERROR "gzip: ${failure}")
endif()
