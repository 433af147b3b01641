package aws

import "github.com/watcherd/watcherd/model"

// Kinds lists what is read of an account.
func Kinds() []model.Kind { return []model.Kind{nodeGroupKind(), endpointKind()} }

func nodeGroupKind() model.Kind {
	return model.Kind{
		Provider: "aws", Type: "AWS::EKS::Nodegroup", Name: "EKS node group", Depth: model.DepthTranslator,
		Permissions: []string{"eks:ListClusters", "eks:ListNodegroups", "eks:DescribeNodegroup"},
	}
}

func endpointKind() model.Kind {
	return model.Kind{
		Provider: "aws", Type: "AWS::EC2::VPCEndpoint", Name: "VPC endpoint", Depth: model.DepthTranslator,
		Permissions: []string{"ec2:DescribeVpcEndpoints"},
	}
}
