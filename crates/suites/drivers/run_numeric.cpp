// Template-heavy numeric C++: Eigen's fixed and dynamic matrices, and the standard library's algorithms.
#define EIGEN_DONT_VECTORIZE
#define NDEBUG
#include <Eigen/Core>
#include <Eigen/Geometry>
#include <Eigen/LU>
#include <algorithm>
#include <array>
#include <complex>
#include <cstdio>
#include <map>
#include <numeric>
#include <vector>

static unsigned state = 1;
static double uniform() {
    state = state * 1664525 + 1013904223;
    return (state >> 8) / 16777216.0 - 0.5;
}

static double orbit(int steps) {
    struct Body {
        Eigen::Vector3d position, velocity;
        double mass;
    };
    std::vector<Body> bodies(12);
    for (Body &body : bodies) body = {{uniform(), uniform(), uniform()}, {uniform(), 0, uniform()}, 1 + uniform()};
    for (int step = 0; step < steps; step++) {
        for (auto first = bodies.begin(); first != bodies.end(); ++first) {
            for (auto second = first + 1; second != bodies.end(); ++second) {
                Eigen::Vector3d apart = second->position - first->position;
                Eigen::Vector3d pull = apart / (apart.squaredNorm() + 0.1) * 0.001;
                first->velocity += pull * second->mass;
                second->velocity -= pull * first->mass;
            }
        }
        for (Body &body : bodies) body.position += body.velocity * 0.001;
    }
    auto add = [](double sum, const Body &body) { return sum + body.position.cross(body.velocity).z(); };
    return std::accumulate(bodies.begin(), bodies.end(), 0.0, add);
}

static double transforms(int count) {
    Eigen::Matrix4d total = Eigen::Matrix4d::Identity();
    Eigen::Quaterniond turn = Eigen::Quaterniond::Identity();
    for (int i = 0; i < count; i++) {
        turn = (turn * Eigen::Quaterniond(1, uniform(), uniform(), uniform())).normalized();
        Eigen::Matrix4d step = Eigen::Matrix4d::Identity();
        step.topLeftCorner<3, 3>() = turn.toRotationMatrix();
        step.topRightCorner<3, 1>() = Eigen::Vector3d(uniform(), uniform(), uniform());
        total = (i % 3 ? step : step.inverse().eval()) * total;
    }
    return total.trace();
}

static double relax(int size, int sweeps) {
    Eigen::MatrixXd grid = Eigen::MatrixXd::NullaryExpr(size, size, [] { return uniform(); }), next = grid;
    int inner = size - 2;
    for (int sweep = 0; sweep < sweeps; sweep++) {
        next.block(1, 1, inner, inner) = 0.25 * (grid.block(0, 1, inner, inner) + grid.block(2, 1, inner, inner) +
                                                 grid.block(1, 0, inner, inner) + grid.block(1, 2, inner, inner));
        grid.swap(next);
    }
    return grid.lazyProduct(next).array().abs().colwise().sum().maxCoeff();
}

static double spectrum(std::size_t size) {
    std::vector<std::complex<double>> samples(size);
    std::generate(samples.begin(), samples.end(), [] { return std::complex<double>(uniform(), 0); });
    for (std::size_t half = 1; half < size; half *= 2) {
        for (std::size_t i = 0; i < size; i++) {
            if (i & half) continue;
            auto even = samples[i], odd = samples[i + half] * std::complex<double>(0.6, 0.8);
            samples[i] = even + odd, samples[i + half] = even - odd;
        }
    }
    std::sort(samples.begin(), samples.end(), [](auto &left, auto &right) { return std::norm(left) < std::norm(right); });
    std::map<int, std::array<int, 2>> histogram;
    for (auto &sample : samples) histogram[int(sample.real())][sample.imag() > 0]++;
    return std::norm(samples[size / 2]) + histogram.size() + histogram[0][1];
}

int main() {
    std::printf("%.6g\n", orbit(1500));
    std::printf("%.6g\n", transforms(12000));
    std::printf("%.6g\n", relax(64, 120));
    std::printf("%.6g\n", spectrum(1 << 13));
}
