# Writes the JSON files under ROOT, and what their manifests say of them, into the C source OUTPUT. Run with cmake -P.
#
# A bring-up template is SUITE/FILE.json, and needs no manifest. Each folder of training templates has a manifest.ini,
# which must name every JSON file in it:
#
#   suite = NAME                  as in the registry; once, at the top
#   adapted gpu = NAME NAME       at the top, if `copy --gpu` adapts the templates to more GPUs; then
#   adapted drop = TEXT           drops the volumes that hold TEXT, and
#   adapted env NAME = VALUE      sets a variable of container.env; a VALUE with a placeholder only replaces one.
#                                 The thresholds are the first GPU's, renamed. A template is not adapted if another
#                                 of its model and mode serves that GPU.
#   missing FILE.json = TEXT      at the top: one of AMD's templates that is left out, and why
#   [FILE.json]                   starts a template. Of those that suit an older config equally, the first is suggested.
#   model = NAME
#   mode = single                 or distributed
#   backends = NAME NAME          the usual one first
#   gpu MI300X = FILE.json        a line for each GPU that it serves, with that GPU's threshold file
#   example = true                only if it is not meant to be run as it is
#
# A line that starts with # is a comment.
cmake_minimum_required(VERSION 3.18)

set(WORD "[-A-Za-z0-9_.]+")
file(GLOB_RECURSE paths RELATIVE "${ROOT}" "${ROOT}/*.json")
list(SORT paths)

# Sets `reference` to the C expression for a file.
function(refer_to path)
  list(FIND paths "${path}" index)
  if(index LESS 0)
    message(FATAL_ERROR "${manifest}: there is no file ${path}")
  endif()
  set(reference "&CATALOG_FILES[${index}]" PARENT_SCOPE)
  set("${path}.named" TRUE PARENT_SCOPE)
endfunction()

# What a manifest says of a template goes into variables named PATH.model and so on.
file(GLOB_RECURSE manifests RELATIVE "${ROOT}" "${ROOT}/manifest.ini")
foreach(manifest IN LISTS manifests)
  get_filename_component(folder "${manifest}" DIRECTORY)
  file(STRINGS "${ROOT}/${manifest}" lines REGEX "^[^#]" ENCODING UTF-8)
  set(suite "")
  set(template "")
  set(adapted_gpus "")
  set(adaptations "")
  foreach(line IN LISTS lines)
    if(NOT template AND line MATCHES "^suite = (${WORD})$")
      set(suite "${CMAKE_MATCH_1}")
    elseif(NOT template AND line MATCHES "^adapted gpu =(( [A-Z0-9]+)+)$")
      string(REGEX REPLACE " ([A-Z0-9]+)" "\"\\1\", " adapted_gpus "${CMAKE_MATCH_1}")
    elseif(NOT template AND line MATCHES "^adapted drop = (${WORD})$")
      string(APPEND adaptations "{\"${CMAKE_MATCH_1}\", NULL}, ")
    elseif(NOT template AND line MATCHES "^adapted env (${WORD}) = ([-A-Za-z0-9_.,<> ]+)$")
      string(APPEND adaptations "{\"${CMAKE_MATCH_1}\", \"${CMAKE_MATCH_2}\"}, ")
    elseif(NOT template AND line MATCHES "^missing (${WORD}\\.json) = ([-A-Za-z0-9_., ]+)$")
      string(APPEND missing "    {\"${folder}/${CMAKE_MATCH_1}\", \"${CMAKE_MATCH_2}\"},\n")
    elseif(line MATCHES "^\\[(${WORD})\\]$")
      set(template "${folder}/${CMAKE_MATCH_1}")
      if(${template}.named)
        message(FATAL_ERROR "${manifest}: ${template} is named twice")
      endif()
      refer_to("${template}")
      set("${template}.file" "${reference}")
      set("${template}.suite" "${suite}")
      list(FIND lines "${line}" "${template}.position")
      set("${template}.adapted" "(const char *const[]){${adapted_gpus}NULL}, (const Adaptation[]){${adaptations}{0}}")
      set(own_thresholds "")
    elseif(template AND line MATCHES "^(model = ${WORD}|mode = (single|distributed)|backends =( ${WORD})+|example = true)$")
      string(REGEX MATCH "^([a-z]+) = (.*)" line "${line}")
      set("${template}.${CMAKE_MATCH_1}" "${CMAKE_MATCH_2}")
    elseif(template AND line MATCHES "^gpu ([A-Z0-9]+) = (${WORD})$")
      if(CMAKE_MATCH_2 IN_LIST own_thresholds)
        message(FATAL_ERROR "${manifest}: ${CMAKE_MATCH_2} is named twice; give each GPU its own file")
      endif()
      list(APPEND own_thresholds "${CMAKE_MATCH_2}")
      refer_to("${folder}/${CMAKE_MATCH_2}")
      string(APPEND "${template}.gpu" "{\"${CMAKE_MATCH_1}\", ${reference}}, ")
    else()
      message(FATAL_ERROR "${manifest}: cannot read the line \"${line}\"")
    endif()
  endforeach()
endforeach()

# Sets `entry` to a template's row in CATALOG.
function(write_entry path)
  foreach(key suite model mode backends gpu)
    if("${${path}.${key}}" STREQUAL "")
      message(FATAL_ERROR "${path} has no ${key} in its manifest")
    endif()
  endforeach()
  string(COMPARE EQUAL "${${path}.mode}" distributed distributed)
  string(COMPARE EQUAL "${${path}.example}" true example)
  string(REPLACE " " "\", \"" backends "${${path}.backends}")
  string(CONCAT entry "    {${${path}.file}, \"${${path}.suite}\", \"${${path}.model}\", ${distributed}, ${example}, "
                "(const char *const[]){\"${backends}\", NULL}, (const ServedGpu[]){${${path}.gpu}{0}}, "
                "${${path}.adapted}, ${${path}.position}},\n")
  set(entry "${entry}" PARENT_SCOPE)
endfunction()

foreach(path IN LISTS paths)
  get_filename_component(folder "${path}" DIRECTORY)
  if(folder MATCHES "^${WORD}$" AND NOT "${folder}/manifest.ini" IN_LIST manifests)
    refer_to("${path}")
    string(APPEND bring_up "    {${reference}, \"${folder}\", \"\", .backends = (const char *const[]){NULL}, "
           ".gpus = (const ServedGpu[]){{0}}, .adapted_gpus = (const char *const[]){NULL}},\n")
  elseif(NOT ${path}.named)
    message(FATAL_ERROR "no manifest names ${path}; add it to the manifest.ini of its folder")
  endif()
  string(MAKE_C_IDENTIFIER "${path}" name)
  file(READ "${ROOT}/${path}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char ${name}[] = {${bytes}0};\n")
  string(APPEND files "    {\"${path}\", {(const char *)${name}, sizeof ${name} - 1}},\n")
  if(DEFINED ${path}.file)
    write_entry("${path}")
    string(APPEND entries "${entry}")
  endif()
endforeach()
file(WRITE "${OUTPUT}" "#include \"suites/catalog.h\"\n${arrays}const CatalogFile CATALOG_FILES[] = {\n${files}    {0}};\n"
                       "const Entry CATALOG[] = {\n${entries}${bring_up}    {0}};\n"
                       "const MissingTemplate MISSING_TEMPLATES[] = {\n${missing}    {0}};\n")
