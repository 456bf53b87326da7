package wire

// Layer is an optional part of the image.
type Layer string

// The optional parts.
const (
	// GitLayer is for pack scripts that only need Git. Toolchain has it too, and is several times the size.
	GitLayer  Layer = "git"
	Toolchain Layer = "toolchain"
	Browser   Layer = "browser"
	Bwrap     Layer = "bwrap"
)

// Recipe is what a layer is made of. A change to it retires the cached layer.
type Recipe struct {
	// Packages are Debian's, and come without their recommendations.
	Packages []string
	// Links are those that the packages' install scripts would have made.
	Links map[string]string
}

// Recipes holds the recipe of each layer.
var Recipes = map[Layer]Recipe{
	GitLayer: {Packages: []string{"git", "ca-certificates"}},
	Toolchain: {
		Packages: []string{"git", "ca-certificates", "curl", "g++", "make", "python3"},
		Links:    map[string]string{"usr/bin/cc": "gcc", "usr/bin/c++": "g++"},
	},
	// Without the last two fonts, Chinese, Japanese, Korean and emoji are boxes in the screenshots.
	Browser: {Packages: []string{"chromium-headless-shell", "fonts-dejavu-core", "fonts-wqy-microhei", "fonts-noto-color-emoji"}},
	Bwrap:   {Packages: []string{"bubblewrap"}},
}
