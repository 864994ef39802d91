# Comparing and hashing by value. A tensor with no dimensions compares like a number.

for f in (:(==), :isequal, :isless, :<, :<=), (left, right) in _MIXED
    @eval Base.$f(a::$left, b::$right) = $f(_plain(a), _plain(b))::Bool
end

for (left, right) in _MIXED
    @eval Base.isapprox(a::$left, b::$right; keywords...) = isapprox(
        _plain(a),
        _plain(b);
        keywords...,
    )
end

Base.hash(tensor::Tensor, seed::UInt) = hash(_plain(tensor), seed)::UInt
Base.iszero(tensor::Tensor) = iszero(_plain(tensor))::Bool
Base.isone(tensor::Tensor) = isone(_plain(tensor))::Bool
