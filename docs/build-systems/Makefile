# Draws figures/NAME.png from each NAME.json, and again when any file that it reads has changed.
MVRENDER ?= mvrender
FIGURES := $(patsubst %.json,figures/%.png,$(wildcard *.json))

all: $(FIGURES)

figures/%.png: %.json
	$(MVRENDER) $< -o $@ --depfile figures/$*.d

-include $(FIGURES:.png=.d)
