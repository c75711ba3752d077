cmake_minimum_required(VERSION 4.4)
project(client LANGUAGES C)

find_package(stockade 0.1 REQUIRED)
add_executable(client client.c)
target_link_libraries(client PRIVATE stockade::stockade)
add_executable(client-static client.c)
target_link_libraries(client-static PRIVATE stockade::static)
