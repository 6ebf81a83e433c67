cmake_minimum_required(VERSION 3.18)
project(simulation C)

find_package(mvrender 0.1 REQUIRED)
add_executable(simulation simulation.c)
target_link_libraries(simulation PRIVATE mvrender::mvrender m)
