// Virtual calls, exceptions and a container.
#include <cstdio>
#include <vector>

struct Shape {
  virtual ~Shape() = default;
  virtual int area() const = 0;
};

struct Square : Shape {
  int side = 2;
  int area() const override { return side * side; }
};

struct Line : Shape {
  int area() const override { throw 1; }
};

__attribute__((noinline)) int area_of(const std::vector<Shape*>& shapes, int index) {
  return shapes[index]->area() + 1;
}

int main(int count, char**) {
  Square square;
  Line line;
  const std::vector<Shape*> shapes{&square, &line, &square};
  try {
    std::printf("%d\n", area_of(shapes, count));
  } catch (int) {
    return 1;
  }
}
