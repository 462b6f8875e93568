# Writes OUTPUT, a C++ file that defines page_files() of page.hpp with the text of FILES.
foreach(path ${FILES})
  file(READ ${path} text)
  get_filename_component(name ${path} NAME)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"app/tuner/page.hpp\"
std::map<std::string_view, std::string_view> maxent::tuner::page_files() { return {\n${entries}}; }\n")
